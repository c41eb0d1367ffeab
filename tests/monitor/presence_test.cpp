// Presence and freshness, from what a receiver has recorded.
#include "monitor/field.hpp"
#include "status/status_text.hpp"

namespace larder::cli::test {
namespace {

// The presence of the only device, after that much more silence.
std::string presence_in(Field& field, std::int64_t ms) {
  field.wait(ms);
  return std::string(name_of(field.worst().presence));
}

}  // namespace

TEST_CASE("a silent device is late and then offline, at its own pace") {
  Field field;
  const std::int64_t every_ms = GENERATE(5 * minute_ms, 6 * hour_ms);
  field.report_every(every_ms, "probe");
  CHECK(presence_in(field, 2 * every_ms) == "online");
  CHECK(presence_in(field, minute_ms) == "late");
  CHECK(presence_in(field, 2 * every_ms) == "late");
  CHECK(presence_in(field, 5 * minute_ms) == "offline");
  field.report("probe");
  CHECK(presence_in(field, 0) == "online");
  CHECK(field.worst().patience.expected_ms == every_ms);  // the outage has not become its habit
}

TEST_CASE("a receiver whose clock was ahead does not pass for listening") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  const FleetStatus fleet = field.fleet(-2 * day_ms);
  CHECK(fleet.level() == Level::critical);
  CHECK(name_of(fleet.devices.at(0).presence) == "unknown");
}

TEST_CASE("a sleeping device is late only after the wake that it announced") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  field.say("probe", "link", R"({"state":"sleeping","wake_in_s":36000})");
  CHECK(presence_in(field, 10 * hour_ms + 30 * minute_ms) == "sleeping");
  CHECK(field.fleet().level() == Level::ok);
  CHECK(presence_in(field, hour_ms) == "late");
  CHECK(presence_in(field, 2 * day_ms) == "offline");
}

TEST_CASE("a burst before a sleep of unknown length is not taken for the device's pace") {
  Field field;
  field.report_every(second_ms, "gateway");
  field.say("gateway", "link", R"({"state":"sleeping","wake_in_s":0})");
  CHECK(presence_in(field, 2 * day_ms) == "sleeping");
  CHECK(field.worst().freshness == Freshness::fresh);
  CHECK(presence_in(field, minute_ms) == "late");
}

TEST_CASE("a will hurries the verdict, and the device's next word undoes it") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  field.wait(second_ms);
  field.say("probe", "link", R"({"state":"offline"})");
  CHECK(presence_in(field, 0) == "late");
  CHECK(field.fleet().level() == Level::ok);
  CHECK(presence_in(field, 11 * minute_ms) == "offline");
  field.report("probe");
  CHECK(presence_in(field, 0) == "online");
}

TEST_CASE("a device known only by its will is offline") {
  Field field;
  field.say("probe", "link", R"({"state":"offline"})");
  CHECK(presence_in(field, 0) == "offline");
}

TEST_CASE("a device that said online and then nothing goes offline without a will") {
  Field field;
  field.say("valve", "link", R"({"state":"online"})");
  CHECK(presence_in(field, minute_ms) == "online");
  CHECK(field.worst().freshness == Freshness::none);
  CHECK(presence_in(field, 2 * hour_ms) == "offline");
}

TEST_CASE("a device that reports in bursts is not late until its heartbeat is missed") {
  Field field;
  field.say("door", "status", R"({"every_s":900})");
  field.report_every(second_ms, "door");
  CHECK(presence_in(field, 30 * minute_ms) == "online");
  CHECK(presence_in(field, minute_ms) == "late");
  CHECK(presence_in(field, 35 * minute_ms) == "offline");
}

TEST_CASE("silence that no receiver could hear is not held against a device") {
  ON_EACH_DATABASE();
  field.report_every(5 * minute_ms, "dead");
  field.wait(day_ms);
  field.report_every(5 * minute_ms, "probe");

  const FleetStatus deaf = field.fleet(3 * hour_ms);
  CHECK(deaf.level() == Level::critical);
  CHECK(status_as_text(deaf, 0) ==
        "No receiver has been listening for 3 h: it has stopped, lost its broker, or cannot write, as on a full disk. "
        "2 devices: 1 offline, 1 unknown. 1 needs attention.\n");

  field.be_deaf_for(3 * hour_ms);
  field.wait(5 * minute_ms);
  const FleetStatus back = field.fleet();
  CHECK(back.devices.at(0).presence == Presence::offline);
  CHECK(back.devices.at(1).presence == Presence::unknown);
  CHECK_THAT(receiver_notice(back), Catch::Contains("for only 5 min"));

  field.wait(hour_ms);
  CHECK(field.fleet().count(Presence::offline) == 2);
}

TEST_CASE("a backlog shows that a device is there, and leaves its data stale") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  const server::UnixMs then = field.now();
  field.wait(day_ms);
  field.send("probe", {5, Field::at(then + 5 * minute_ms)});
  CHECK(field.worst().presence == Presence::online);
  CHECK(field.worst().freshness == Freshness::stale);
  CHECK(field.worst().delay_ms() == day_ms - 5 * minute_ms);

  field.send("probe", {292, Field::at(field.now())});
  field.send("probe", {6, Field::at(then + 10 * minute_ms)});
  CHECK(field.worst().freshness == Freshness::fresh);
  CHECK(field.worst().delay_ms() == 0);
}

TEST_CASE("a reading without a time is not fresh, and one dated ahead does not stay so") {
  Field field;
  SECTION("no time") {
    field.send("probe", {1, R"("ts":null)"});
    CHECK(field.worst().freshness == Freshness::undated);
    CHECK(field.worst().delay_ms() == std::nullopt);
  }
  SECTION("ahead") {
    field.send("probe", {1, Field::at(field.now() + 20 * hour_ms) + R"(,"time":"estimated")"});
    CHECK(field.worst().freshness == Freshness::fresh);
  }
  field.wait(hour_ms);
  CHECK(field.worst().freshness == Freshness::stale);
}

}  // namespace larder::cli::test
