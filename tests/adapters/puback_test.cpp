// A node that frees readings on PUBACK and speaks ThingsBoard's format, against real mosquitto with no receiver.
#include <larder/forward/thingsboard.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "device.hpp"
#include "rig/probe.hpp"
#include "subjects/bertmelis_mqtt.hpp"
#include "subjects/coremqtt.hpp"
#include "subjects/esp_mqtt.hpp"
#include "subjects/mosquitto.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

using Json = nlohmann::json;
using Series = std::map<int64_t, Json>;

template <class Subject>
struct ThingsBoardBench {
  explicit ThingsBoardBench(const LaneOptions& lane = LaneOptions(), const std::string& broker_settings = "")
      : rig(broker_settings), device(hardware, rig.link().port(), lane) {
    rig.broker().start();
    probe.await_ready();
    Config config = hasty_config(true);
    config.encoder = thingsboard_encoder();
    config.pace.first_timeout_ms = 500;
    device.node.free_on_puback(device.subject.adapter());
    REQUIRE(device.node.begin(config));
  }

  // Stores as ThingsBoard does: one value for each key and time, and one arrival time for a whole message.
  std::map<std::string, Series> telemetry() {
    std::map<std::string, Series> stored;
    int64_t arrival_ms = 1;
    for (const std::string& message : probe.payloads("v1/devices/me/telemetry")) {
      for (const Json& entry : Json::parse(message)) {
        const bool is_dated = entry.contains("ts") && entry.contains("values");
        for (const auto& item : (is_dated ? entry["values"] : entry).items()) {
          stored[item.key()][is_dated ? entry["ts"].get<int64_t>() : arrival_ms] = item.value();
        }
      }
      ++arrival_ms;
    }
    return stored;
  }

  std::map<std::string, Series> await_telemetry(size_t readings) {
    REQUIRE(rig::eventually([&] { return telemetry()["n"].size() >= readings; }));
    return telemetry();
  }

  TestRig rig;
  rig::Probe probe{rig.broker().port(), {"#"}};
  Hardware hardware;
  Device<Subject> device;
};

std::set<int> distinct_values(const Series& series) {
  std::set<int> values;
  for (const auto& [time, value] : series) values.insert(value.get<int>());
  return values;
}

TEMPLATE_TEST_CASE("readings freed on PUBACK reach a subscriber with their times, through stalls", "", EspSubject,
                   BertmelisSubject, CoreSubject, MosquittoSubject) {
  ThingsBoardBench<TestType> bench;
  const int64_t start_ms = unix_now_ms();
  REQUIRE(bench.device.node.set_time(start_ms));
  CHECK(take_through_stalls(bench.device, bench.rig.link(), 300) > 0);
  auto stored = bench.await_telemetry(300);
  CHECK(stored.size() == 1);
  REQUIRE(stored["n"].size() == 300);
  CHECK(distinct_values(stored["n"]).size() == 300);
  CHECK(stored["n"].begin()->first >= start_ms);
  CHECK(stored["n"].rbegin()->first <= unix_now_ms());
  CHECK(bench.probe.payloads("larder/sensor-1/up/link").empty());
  CHECK(bench.probe.payloads("larder/sensor-1/up/status").empty());
}

TEST_CASE("readings without a time do not overwrite each other in ThingsBoard, and are marked") {
  ThingsBoardBench<CoreSubject> bench;
  REQUIRE((bench.device.take(25) && bench.device.drain()));
  auto stored = bench.await_telemetry(25);
  CHECK(distinct_values(stored["n"]).size() == 25);
  for (const auto& [time, value] : stored["n"]) CHECK(stored["larder_time"][time] == "received");
}

TEST_CASE("ThingsBoard is told of an estimated time and of a loss") {
  LaneOptions lane;
  lane.max_age_s = 3600;
  ThingsBoardBench<CoreSubject> bench(lane);
  const int64_t start_ms = unix_now_ms();
  REQUIRE((bench.device.node.set_time(start_ms) && bench.device.take(2)));
  bench.hardware.board.skipped_ms = 86400000;  // too long for the tick to be trusted
  REQUIRE((bench.device.take() && bench.device.drain()));
  auto stored = bench.await_telemetry(1);
  REQUIRE(distinct_values(stored["n"]) == std::set<int>{3});
  CHECK(stored["n"].begin()->first >= start_ms + 86400000);
  CHECK(stored["larder_time"] == Series{{stored["n"].begin()->first, "estimated"}});
  REQUIRE(!stored["larder_lost"].empty());
  CHECK(stored["larder_lost"].begin()->second == Json::parse(R"([{"first":1,"last":2,"why":"expired"}])"));
}

TEST_CASE("freeing on PUBACK loses what the broker acknowledges and drops") {
  const Scratch rules;
  rig::write_file(rules.path() / "acl", "topic read #\ntopic write after\n");
  ThingsBoardBench<CoreSubject> bench(LaneOptions(), "acl_file " + (rules.path() / "acl").string() + "\n");
  REQUIRE((bench.device.node.set_time(unix_now_ms()) && bench.device.take(3) && bench.device.drain()));
  CHECK(bench.device.node.pending() == 0);
  REQUIRE(
      (bench.probe.publish("after", ".") && rig::eventually([&] { return !bench.probe.payloads("after").empty(); })));
  CHECK(bench.telemetry().empty());
}

}  // namespace
}  // namespace larder::test
