// A real receiver whose clock is stepped, and what its readers then see.
#include <nlohmann/json.hpp>

#include "operate/peer.hpp"

namespace larder::test {

TEST_CASE("when a receiver's clock is stepped, its rows are put right, and every reader gets the time and its bound") {
  TestRig rig;
  rig.broker().start();
  const auto set_clock = [&rig](const char* offset) {
    rig::write_file(rig.path() / "clock.new", offset);
    std::filesystem::rename(rig.path() / "clock.new", rig.path() / "clock");
  };
  set_clock("-1h");
  // The library itself, since the `faketime` command would stay between us and the receiver.
  const std::string preload = rig.run({rig::find_program("faketime"), "-m", "now", "printenv", "LD_PRELOAD"}).output;
  rig::Child receiver(
      rig.path(), "stepped-receiver",
      {rig::find_program("env"), "LD_PRELOAD=" + preload.substr(0, preload.find('\n')), "FAKETIME_TIMESTAMP_FILE=clock",
       "FAKETIME_NO_CACHE=1", "DONT_FAKE_MONOTONIC=1", "ASAN_OPTIONS=verify_asan_link_order=0", LARDER_PROGRAM,
       "receive", "--broker", rig.broker().url(), "--db", "larder.db", "--metrics", "off", "--republish"});
  receiver.await_log("subscribed to");

  Peer peer(rig, {"larder/#"});
  const int64_t booted = unix_now_ms();
  peer.publish("larder/gate/up/time", R"({"token":"t"})");
  const int64_t told = nlohmann::json::parse(peer.await_count("larder/gate/down/time", 1).front()).at("now");
  const int64_t taken = unix_now_ms();
  const int64_t tick = taken - booted + 1;
  peer.deliver("gate",
               fmt::format(R"({{"v":1,"stream":"s1","first":1,"last":1,"token":"t","clock":[7,1,{0}],)"
                           R"("points":[[1,{0},{1},{0},0]],"records":[{{"seq":1,"at":0,"values":{{"v":1}}}}]}})",
                           tick, told));
  const auto miss_ms = [taken](const std::string& json) {
    return std::abs(nlohmann::json::parse(json).at("ts").get<int64_t>() - taken);
  };
  const auto is_right = [&miss_ms](const std::string& json) {
    return miss_ms(json) <= std::min(nlohmann::json::parse(json).value("ts_error_ms", -1), 60'000);
  };
  for (const char* topic : {"larder/gate/latest/main", "larder/gate/stored/main"})
    REQUIRE(miss_ms(peer.await_count(topic, 1).front()) > 3'500'000);

  set_clock("+0");
  for (const char* topic : {"larder/gate/latest/main", "larder/gate/stored/main"})
    peer.await([&] { return is_right(peer.on(topic).back()); });
  const Words export_as{LARDER_PROGRAM, "export", "--db", "larder.db", "--format"};
  CHECK(is_right(rig.run(export_as + Words{"jsonl"}).output));
  const int64_t bound_ms = rig.database().number("SELECT ts_error_ms FROM readings");
  CHECK_THAT(rig.run(export_as + Words{"csv"}).output,
             Contains(",ts_error_ms\n") && Catch::EndsWith(fmt::format(",{}\n", bound_ms)));
}

}  // namespace larder::test
