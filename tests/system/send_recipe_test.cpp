// Runs the recipes of docs/operators/send.md, and the service's command, with this test's brokers and folder.
#include <nlohmann/json.hpp>

#include "rig/probe.hpp"
#include "system/send_lines.hpp"

namespace larder::test {
namespace {

std::string text_between(const std::string& text, size_t from, const std::string& open, const std::string& close) {
  REQUIRE(text.find(open, from) != std::string::npos);
  const size_t start = text.find(open, from) + open.size();
  return text.substr(start, text.find(close, start) - start);
}

// The first block of code under that heading.
std::string recipe_under(TestRig& rig, const std::string& heading) {
  const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/send.md");
  std::string recipe = text_between(page, page.find("```", page.find("## " + heading)), "\n", "\n```");
  for (const auto& [theirs, ours] :
       {std::pair<std::string, std::string>{"mqtts://broker.example.com:8883", rig.link().url()},
        {"mqtt://localhost:1883", rig.broker().url()},
        {"/var/log/", ""}}) {
    if (const size_t at = recipe.find(theirs); at != std::string::npos) recipe.replace(at, theirs.size(), ours);
  }
  return recipe;
}

std::vector<std::string> in_shell(const std::string& script) {
  return {"/bin/sh", "-c", "PATH=$0:$PWD:$PATH\n" + script, std::filesystem::path(LARDER_PROGRAM).parent_path()};
}

// Returns what the first batch says its children are named by.
std::string await_child_key(rig::Probe& backend) {
  const std::string topic = "larder/gateway-1/up/data/main";
  const auto has_records = [](const std::string& batch) { return batch.find("\"values\"") != std::string::npos; };
  std::string batch;
  REQUIRE(rig::eventually([&] {
    const std::vector<std::string>& batches = backend.payloads(topic);
    const auto found = std::find_if(batches.begin(), batches.end(), has_records);
    if (found != batches.end()) batch = *found;
    return !batch.empty();
  }));
  return nlohmann::json::parse(batch).value("child_key", "");
}

}  // namespace

TEST_CASE("the recipe for cron delivers its line, and says that the next run is in a day") {
  TestRig rig;
  rig.start_backend();
  rig::write_file(rig.path() / "read-meter", "#!/bin/sh\necho '{\"n\":1}'\n");
  std::filesystem::permissions(rig.path() / "read-meter", std::filesystem::perms::owner_all);
  const std::string line = recipe_under(rig, "From cron");
  REQUIRE(line.find('%') == std::string::npos);  // cron would end the command there
  REQUIRE(rig.run(in_shell(line.substr(line.rfind("* ") + 2))).status == 0);
  require_each_number_once(rig, 1);
  CHECK(rig::eventually(
      [&] { return rig.database().number("SELECT wake_at - link_at = 86400000 IS TRUE FROM devices") == 1; }));
}

TEST_CASE("the recipe for a log names the children, even if a run without the option delivers them") {
  TestRig rig;
  rig::write_file(rig.path() / "rtl_433.json", R"({"time" : "2026-03-01 09:00:00", "model" : "Nexus-TH", "id" : 7})");
  REQUIRE(rig.run(in_shell(recipe_under(rig, "From a log") + " --timeout 0")).status == 75);

  rig.start_backend();
  rig::Probe backend(rig.broker().port(), {"larder/+/up/data/+"});
  backend.await_ready();
  const std::string flush = "larder send --device gateway-1 --journal readings.journal --pace eager --broker ";
  REQUIRE(rig.run(in_shell(flush + rig.link().url())).status == 0);
  CHECK(await_child_key(backend) == "model,id");
  CHECK(rig.database().run("SELECT ts FROM readings") == std::vector<rig::Database::Row>{{"1772352000000"}});
}

TEST_CASE("the recipe for a local broker names each child by its topic") {
  TestRig rig;
  rig.start_backend();
  rig::Probe zigbee(rig.broker().port(), {"larder/+/up/data/+"});
  zigbee.await_ready();
  rig::Child sender(rig.path(), "sender", in_shell("exec " + recipe_under(rig, "From a local broker")));
  sender.await_log("subscribed to zigbee2mqtt/+");
  REQUIRE(zigbee.publish("zigbee2mqtt/bridge/state", R"({"state":"online"})"));
  REQUIRE(zigbee.publish("zigbee2mqtt/Küche", R"({"temperature":21.5})"));
  CHECK(await_child_key(zigbee) == "mqtt_topic");
  await_rows(rig, 1);
  CHECK(rig.database().run("SELECT payload FROM readings") ==
        std::vector<rig::Database::Row>{{R"({"mqtt_topic":"zigbee2mqtt/Küche","temperature":21.5})"}});
}

TEST_CASE("the service's command follows a log, with the settings that the manual gives") {
  TestRig rig;
  rig.start_backend();
  const std::string unit = rig::read_file(LARDER_SOURCE_DIR "/deploy/larder-send.service");
  const std::string script = fmt::format("STATE_DIRECTORY=.\n{}\nexec {}", recipe_under(rig, "As a service"),
                                         text_between(unit, 0, "\nExecStart=", "\n"));
  rig::Child service(rig.path(), "service", in_shell(script));
  service.await_log("does not exist: waiting for it");
  add_to_file(rig.path() / "sensors.json", numbered_lines(1, 1));
  await_rows(rig, 1);
  require_each_number_once(rig, 1);
}

}  // namespace larder::test
