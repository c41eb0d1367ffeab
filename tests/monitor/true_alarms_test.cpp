// A healthy device raises no alarm, and each alarm names its true cause.
#include <nlohmann/json.hpp>

#include "expect/expect.hpp"
#include "export/times.hpp"
#include "metrics/fleet_metrics.hpp"
#include "monitor/field.hpp"
#include "status/status_json.hpp"
#include "status/status_text.hpp"

namespace larder::cli::test {
namespace {

constexpr const char* calm_heartbeat = R"({"every_s":900,"free_bytes":16000000})";

// Lets that time pass, and looks at the only device a few times.
void require_well_for(Field& field, std::int64_t ms) {
  for (int look = 0; look < 3; ++look) {
    field.wait(ms / 3);
    const FleetStatus fleet = field.fleet();
    INFO(status_as_text(fleet, 1));
    REQUIRE(fleet.devices.at(0).findings.empty());
  }
}

std::string kinds_found(const Field& field) {
  std::string text;
  for (const Finding& finding : field.worst().findings) text += fmt::format("{} ", name_of(finding.kind));
  return text;
}

}  // namespace

TEST_CASE("probes that report in a burst every five minutes are well, and missed when they stop") {
  Field field;
  const int probes = GENERATE(3, 25);
  const std::int64_t pause_ms = 5 * minute_ms - 2 * second_ms * probes;
  for (int round = 0; round < 4; ++round) {
    for (int probe = 0; probe < probes; ++probe, field.wait(2 * second_ms)) field.report("barn");
    require_well_for(field, pause_ms);
  }
  CHECK(field.worst().patience.expected_ms == Approx(5 * minute_ms).margin(10));
  field.wait(8 * minute_ms);
  CHECK(kinds_found(field) == "late ");
}

TEST_CASE("a daily run of three lines is well from its first day, and missed when it stops") {
  Field field;
  for (int day = 0; day < 5; ++day) {
    field.say("cron", "link", R"({"state":"online"})");
    field.say("cron", "status", calm_heartbeat);
    for (int line = 0; line < 3; ++line, field.wait(second_ms)) field.report("cron");
    field.say("cron", "link", R"({"state":"sleeping","wake_in_s":0})");
    require_well_for(field, day_ms);
  }
  field.wait(day_ms + hour_ms);
  CHECK(kinds_found(field) == "late ");
}

TEST_CASE("a door sensor is judged by its heartbeat, and not by its events") {
  ON_EACH_DATABASE();
  field.say("door", "status", calm_heartbeat);
  field.report_every(40 * second_ms, "door");
  for (int beat = 0; beat < 3; ++beat) {
    field.wait(16 * minute_ms);
    CHECK(field.worst().presence == Presence::online);
    field.say("door", "status", calm_heartbeat);
  }
  CHECK_THAT(std::string(field.worst().findings.at(0).advice), Catch::Contains("larder expect --on-events"));
  CHECK(run_expect({field.db(), {"door"}, "", true}, field.now()) ==
        "door is expected, with readings only on events.\n");
  require_well_for(field, 30 * minute_ms);
  field.wait(minute_ms);
  CHECK(kinds_found(field) == "late ");
}

TEST_CASE("a stated interval takes the place of a learnt one, until it is cleared") {
  ON_EACH_DATABASE();
  field.report_every(5 * minute_ms, "probe");
  run_expect({field.db(), {"probe"}, "6h"}, field.now());
  require_well_for(field, 12 * hour_ms);
  CHECK(nlohmann::json::parse(status_as_json(field.fleet()))["devices"][0]["stated"]["every_ms"] == 6 * hour_ms);
  field.wait(minute_ms);
  CHECK(kinds_found(field) == "late ");
  run_expect({field.db(), {"probe"}, "", false, true}, field.now());
  CHECK(kinds_found(field) == "offline ");
}

TEST_CASE("a device that should exist is missed though it was never heard") {
  ON_EACH_DATABASE();
  field.wait(day_ms);
  CHECK(run_expect({field.db(), {"new"}}, field.now()) == "new is expected. It has not been heard yet.\n");
  require_well_for(field, 30 * minute_ms);
  CHECK(field.worst().presence == Presence::unknown);
  CHECK(receiver_notice(field.fleet()).empty());
  field.wait(hour_ms);
  CHECK(field.worst().level() == Level::critical);
  CHECK(field.worst().findings.at(0).text == "was listed 90 min ago, and has never been heard");
  SECTION("it comes") {
    field.report("new");
    CHECK(field.fleet().level() == Level::ok);
  }
  SECTION("it was misspelt") {
    run_expect({field.db(), {"new"}, "", false, true}, field.now());
    CHECK(field.fleet().devices.empty());
  }
}

TEST_CASE("a statement that cannot be meant changes nothing") {
  Field field;
  const auto failure = [&field](const ExpectOptions& options) {
    return failure_of([&] { run_expect(options, field.now()); });
  };
  CHECK(failure({field.db(), {"good", "a/b"}}) == EX_USAGE);
  CHECK(failure({field.db(), {"good"}, "300"}) == EX_USAGE);
  CHECK(failure({field.db(), {"good"}, "4000000000w"}) == EX_USAGE);
  CHECK(failure({field.db(), {"good"}, "", false, true}) == EX_DATAERR);
  CHECK(failure({field.db() + "x", {"good"}}) != 0);
  CHECK(field.fleet().devices.empty());
}

TEST_CASE("input that could not be read is a note, below a dead device") {
  Field field;
  field.report("dead");
  field.wait(2 * hour_ms);
  field.report("logger");
  field.refuse("logger", 1, 1, "bad_reading");
  field.wait(15 * minute_ms);
  field.say("logger", "status", R"({"every_s":900,"free_bytes":16000000,"refused":1})");
  const DeviceStatus logger = field.fleet().devices.at(1);
  CHECK(logger.level() == Level::ok);
  CHECK(logger.findings.at(0).text ==
        "skipped 1 input that it could not read or keep, such as a bad line, the last 15 min ago");

  field.wait(day_ms - 10 * minute_ms);  // the heartbeat's count is now the only recent word of it
  field.report("logger");
  CHECK(field.fleet().devices.at(1).level() == Level::ok);
}

TEST_CASE("a journal with room is not called full") {
  Field field;
  field.say("logger", "status", R"({"every_s":900,"free_bytes":16000000,"refused":1})");
  CHECK(field.worst().level() == Level::warning);
  CHECK(field.worst().findings.at(0).text == "could not keep 1 new reading, 0 s ago: it has not said why");
}

TEST_CASE("an alarm gives the losses and refusals of the last day, and their advice") {
  ON_EACH_DATABASE();
  field.lose("probe", 1, 2000, "evicted");
  field.refuse("probe", 2000, 500, "full");
  field.wait(10 * day_ms);
  field.lose("probe", 2001, 2001, "torn");
  field.refuse("probe", 2001, 2, "flash_error");
  const std::string text = status_as_text(field.fleet(), 1);
  CHECK_THAT(text, Catch::Contains("lost 1 reading in the last day: cut off by a power failure") &&
                       Catch::Contains("could not keep 2 new readings: 2 for a flash error") &&
                       Catch::Contains("check its battery") && !Catch::Contains("room"));
}

TEST_CASE("a sensor is not blamed for readings that the database does not take") {
  Field field;
  field.say("probe", "link", R"({"state":"online"})");
  field.report_every(5 * minute_ms, "probe");
  SECTION("heartbeats are still stored") {
    field.wait(hour_ms);
    field.say("probe", "status", R"({"every_s":900,"pending":12})");
    CHECK(kinds_found(field) == "undelivered ");
    CHECK_THAT(status_as_text(field.fleet(), 1), Catch::Contains("disk may be full") && !Catch::Contains("sensor"));
  }
  SECTION("the disk is seen to be full") {
    FleetStatus fleet = field.fleet();
    REQUIRE(fleet.level() == Level::ok);
    fleet.is_disk_full = true;
    CHECK(fleet.level() == Level::critical);
    CHECK_THAT(status_as_text(fleet, 0), Catch::StartsWith("The database's disk is full"));
  }
  SECTION("nothing is stored") {
    field.say("probe", "status", calm_heartbeat);
    CHECK_THAT(status_as_text(field.fleet(25 * minute_ms), 1),
               Catch::Contains("full disk") && !Catch::Contains("sensor"));
  }
}

TEST_CASE("a consumer that has died shows in status and the metrics") {
  ON_EACH_DATABASE();
  field.wait(wall_clock_ms() - field.now());
  field.report("probe");
  larder::test::ask(
      field.db(),
      "INSERT INTO larder_consumers (name, cursor) SELECT 'ware\"house', max(cursor) FROM readings_by_cursor");
  CHECK_THAT(status_as_text(field.fleet(day_ms), 0), !Catch::Contains("consumer"));
  field.report("probe");
  const FleetStatus fleet = field.fleet(4 * day_ms + hour_ms);
  CHECK_THAT(status_as_text(fleet, 0),
             Catch::Contains(R"(The consumer "ware\"house" is 4 d behind, with 1 reading that `larder prune` keeps)"));
  CHECK(nlohmann::json::parse(status_as_json(fleet))["consumers"][0]["waiting"] == 1);
  CHECK_THAT(FleetMetrics(field.db()).text(),
             Catch::Contains("\nlarder_consumer_waiting_readings{consumer=\"ware\\\"house\"} 1\n"));
}

}  // namespace larder::cli::test
