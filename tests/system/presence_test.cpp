// Presence from end to end: a real broker that retains and queues, `larder receive`, and `larder status`.
#include <nlohmann/json.hpp>

#include "support/test_rig.hpp"

namespace larder::test {
namespace {

// By device.
nlohmann::json statuses_in(TestRig& rig) {
  const Finished status = rig.run({LARDER_PROGRAM, "status", "--db", "larder.db", "--json"});
  REQUIRE(status.status == 0);
  nlohmann::json devices = nlohmann::json::object();
  const nlohmann::json fleet = nlohmann::json::parse(status.output);
  for (const nlohmann::json& entry : fleet.at("devices")) devices[entry.at("device").get<std::string>()] = entry;
  return devices;
}

int checked_status(TestRig& rig) { return rig.run({LARDER_PROGRAM, "status", "--db", "larder.db", "--check"}).status; }

// At QoS 1, so that the broker queues it, and the broker has it when this returns.
void publish_for_sure(TestRig& rig, const std::string& topic, const std::string& payload, bool retained = false) {
  std::vector<std::string> command{
      rig::find_program("mosquitto_pub"), "-L", rig.broker().url() + "/larder/" + topic, "-q", "1", "-m", payload};
  if (retained) command.emplace_back("-r");
  REQUIRE(rig.run(command).status == 0);
}

std::string batch_taken_at(int seq, int64_t ts) {
  return fmt::format(
      R"({{"v":1,"stream":"aa","first":{0},"last":{0},"token":"t","records":[{{"seq":{0},"ts":{1},"values":{{}}}}]}})",
      seq, ts);
}

// Says it until the receiver has caught up with its broker and counts the device as heard.
nlohmann::json speak_until_heard(TestRig& rig, const std::string& device, const std::string& batch) {
  nlohmann::json status;
  REQUIRE(rig::eventually([&] {
    publish_for_sure(rig, device + "/up/data/main", batch);
    status = statuses_in(rig)[device];
    return status.is_object() && !status.at("last_heard").is_null();
  }));
  return status;
}

}  // namespace

TEST_CASE("a retained or queued old message makes no device look alive") {
  TestRig rig;
  rig.start_backend();
  speak_until_heard(rig, "known", batch_taken_at(1, unix_now_ms()));
  REQUIRE(rig.receiver().terminate() == 0);
  const int64_t stopped_at = unix_now_ms();

  publish_for_sure(rig, "retained/up/link", R"({"state":"online"})", true);
  publish_for_sure(rig, "queued/up/status", R"({"every_s":900})");
  publish_for_sure(rig, "queued/up/data/main", batch_taken_at(1, stopped_at));
  publish_for_sure(rig, "known/up/data/main", batch_taken_at(2, stopped_at));
  rig.start_receiver().await_log("subscribed");
  REQUIRE(speak_until_heard(rig, "alive", batch_taken_at(1, unix_now_ms())).at("presence") == "online");

  const nlohmann::json devices = statuses_in(rig);
  CHECK(devices.at("retained").at("presence") == "unknown");
  CHECK(devices.at("queued").at("presence") == "unknown");
  CHECK(devices.at("queued").at("stored") == 1);
  CHECK(devices.at("known").at("stored") == 2);
  CHECK(devices.at("known").at("last_heard") <= stopped_at);
}

TEST_CASE("backfill does not make data look fresh, and --check says so") {
  TestRig rig;
  rig.start_backend();
  const int64_t two_days_ago = unix_now_ms() - int64_t{48} * 3'600'000;
  const nlohmann::json status = speak_until_heard(rig, "probe", batch_taken_at(1, two_days_ago));
  CHECK(status.at("presence") == "online");
  CHECK(status.at("freshness") == "stale");
  CHECK(status.at("newest_ts") == two_days_ago);
  REQUIRE(rig::eventually([&] { return checked_status(rig) == 1; }));

  publish_for_sure(rig, "probe/up/data/main", batch_taken_at(2, unix_now_ms()));
  REQUIRE(rig::eventually([&] { return checked_status(rig) == 0; }));
  publish_for_sure(rig, "probe/up/status", R"({"every_s":900,"refused":3})");
  REQUIRE(rig::eventually([&] { return checked_status(rig) == 2; }));
}

TEST_CASE("a sender whose link drops is late by its will, and online again when it returns") {
  TestRig rig;
  rig.start_backend();
  speak_until_heard(rig, "witness", batch_taken_at(1, unix_now_ms()));
  const auto becomes = [&rig](const char* presence) {
    return rig::eventually([&] { return statuses_in(rig)["sensor-1"]["presence"] == presence; });
  };
  rig.start_sender();
  REQUIRE(becomes("online"));
  rig.link().go_down();
  REQUIRE(becomes("late"));
  rig.link().come_up();
  REQUIRE(becomes("online"));
}

}  // namespace larder::test
