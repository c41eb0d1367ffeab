// The firmware in examples/, unchanged, on doubles of the chip and its MQTT client, with real mosquitto and receiver.
#include <csignal>
#include <fstream>

#include "rig/probe.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

using Rows = std::vector<rig::Database::Row>;

class Field : public TestRig {
 public:
  Field() { start_backend(); }

  // Cuts the power to the one before it.
  rig::Child& power_on(const std::string& example, const Options& options = {}) {
    Options command = {(std::filesystem::path(LARDER_PROGRAM).parent_path() / ("example-" + example)).string(),
                       std::to_string(link().port())};
    command.insert(command.end(), options.begin(), options.end());
    return chip_.emplace(path(), example, command);
  }

  int command_valve(const std::string& name, const std::string& args = "{}") {
    return run({LARDER_PROGRAM, "command", "--broker", broker().url(), "--device", "valve-1", name, args}).status;
  }

  // Returns whether the radio was on.
  bool wake(const std::string& network) {
    rig::Child& chip = power_on("deep_sleep", {network});
    REQUIRE(chip.wait() == 0);
    if (chip.log().empty()) return false;
    REQUIRE(chip.log() == "radio on\nradio off\n");
    return true;
  }

  Rows await_payloads(size_t count) {
    REQUIRE(rig::eventually([&] { return stored() >= count; }));
    return database().run("SELECT payload FROM readings ORDER BY seq");
  }

 private:
  std::optional<rig::Child> chip_;
};

TEST_CASE("the soil sensor's readings outlast an outage and a power cut, and its own topics still work") {
  Field field;
  field.link().go_down();
  rig::Child& offline = field.power_on("soil_sensor");
  offline.await_log("ok\nok\n");
  offline.signal(SIGUSR1);
  offline.await_log("ok\nok\nok\n");
  offline.kill();

  rig::Probe probe(field.broker().port(), {"orchard/hello"});
  probe.await_ready();
  field.link().come_up();
  rig::Child& online = field.power_on("soil_sensor");
  CHECK(field.await_payloads(3) == Rows(3, {R"({"moisture_raw":1800,"rssi_dbm":-67})"}));

  REQUIRE(rig::eventually([&] { return !probe.payloads("orchard/hello").empty(); }));
  REQUIRE(probe.publish("orchard/led", "1"));
  probe.poll();
  online.await_log("pin 2 high");
}

TEST_CASE("the soil sensor's node sees a connection end, though the sketch reconnects at once") {
  const std::string link_topic = "larder/orchard-17/up/link";
  Field field;
  rig::Probe probe(field.broker().port(), {"orchard/hello", link_topic});
  probe.await_ready();
  rig::Child& sensor = field.power_on("soil_sensor");
  field.await_payloads(1);
  for (size_t resets = 1; resets <= 3; ++resets) {
    sensor.signal(SIGUSR1);  // past the sketch's wait between tries
    field.await_payloads(resets + 1);
    field.link().reset();
    REQUIRE(rig::eventually([&] { return probe.payloads("orchard/hello").size() > resets; }));
  }
  // One reset may fall between the poll and the sketch's own check.
  CHECK(rig::eventually([&] { return probe.payloads(link_topic).size() >= 3; }));
}

TEST_CASE("the tank gauge's reading arrives as JSON, though it went on the compact wire") {
  const std::string topic = "larder/t17/up/data/main";
  Field field;
  rig::Probe probe(field.broker().port(), {topic});
  probe.await_ready();
  field.power_on("metered");
  CHECK(field.await_payloads(1) == Rows{{R"({"level_raw":1800})"}});
  REQUIRE(rig::eventually([&] { return !probe.payloads(topic).empty(); }));
  CHECK(probe.payloads(topic).front().size() < 50);
}

TEST_CASE("the gateway stores each sensor under its own name, and reports a line that is garbled or too long") {
  Field field;
  std::ofstream(field.path() / "serial") << R"({"model":"Tower","id":7,"temp_c":11.7})"
                                         << "\r\n{\"mod\r\n"
                                         << R"({"model":")" << std::string(600, 'x') << "\"}\n"
                                         << R"({"model":"Tank","id":7,"level_mm":1500})" << '\n';
  field.power_on("gateway");
  field.await_payloads(2);
  CHECK(field.database().run("SELECT child FROM readings ORDER BY seq") == Rows{{"Tower/7"}, {"Tank/7"}});
  CHECK(rig::eventually([&] { return field.database().run("SELECT sum(count) FROM refusals") == Rows{{"2"}}; }));
}

TEST_CASE("the valve shuts on time though the link is dead and loop() never runs again") {
  Field field;
  rig::Child& valve = field.power_on("valve");
  REQUIRE(field.command_valve("open", R"({"seconds":3})") == 0);
  field.link().stall();
  valve.signal(SIGUSR2);
  valve.await_log("pin 4 high");
  CHECK(rig::eventually([&] { return valve.log().rfind("pin 4 low") > valve.log().rfind("pin 4 high"); }));
}

TEST_CASE("the valve opens only for a bounded time, and a reset shuts it and says so") {
  Field field;
  rig::Child& valve = field.power_on("valve");
  CHECK(field.command_valve("open") == 1);
  CHECK(field.command_valve("open", R"({"seconds":3601})") == 1);
  CHECK(valve.log().find("high") == std::string::npos);

  REQUIRE(field.command_valve("open", R"({"seconds":3600})") == 0);
  const rig::Child& restarted = field.power_on("valve");
  const rig::Database::Row closed = {R"({"open":false,"seconds":null})"};
  CHECK(field.await_payloads(3) == Rows{closed, {R"({"open":true,"seconds":3600})"}, closed});
  CHECK(restarted.log().find("high") == std::string::npos);
}

TEST_CASE("the deep-sleep sensor connects every third wake, and catches up after one without a network") {
  Field field;
  CHECK(field.wake("wifi"));
  CHECK(field.stored() == 1);
  CHECK_FALSE(field.wake("wifi"));
  CHECK_FALSE(field.wake("wifi"));
  CHECK(field.wake("no-wifi"));
  CHECK(field.stored() == 1);
  CHECK(field.wake("wifi"));
  CHECK(field.await_payloads(5) == Rows(5, {R"({"moisture_raw":1234})"}));
}

TEST_CASE("the deep-sleep sensor keeps its radio off after a brown-out, and delivers that reading later") {
  Field field;
  CHECK_FALSE(field.wake("brownout"));
  CHECK(field.wake("wifi"));
  CHECK(field.stored() == 2);
}

TEST_CASE("the sensor in C keeps its sampling task's readings through an outage and a power cut, and takes a command") {
  Field field;
  field.link().go_down();
  rig::Child& offline = field.power_on("esp_idf_c", {"wifi"});
  offline.await_log("offline, 1 pending");
  offline.kill();

  field.link().come_up();
  field.power_on("esp_idf_c", {"wifi"});
  field.await_payloads(2);
  const auto command = [&](const std::string& name) {
    return field.run({LARDER_PROGRAM, "command", "--broker", field.broker().url(), "--device", "pump-3", name}).status;
  };
  CHECK(command("dance") == 1);
  CHECK(command("report") == 0);
  CHECK(field.await_payloads(3) == Rows(3, {R"({"free_heap":180000,"reset_reason":1})"}));
}

}  // namespace
}  // namespace larder::test
