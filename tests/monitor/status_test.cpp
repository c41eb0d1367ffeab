// What `larder status` points out, and how it prints it.
#include "metrics/fleet_metrics.hpp"
#include "monitor/field.hpp"
#include "status/status_json.hpp"
#include "status/status_text.hpp"

namespace larder::cli::test {
namespace {

// Such as "critical shared_id".
std::string findings_in(const Field& field) {
  std::string text;
  for (const Finding& finding : field.worst().findings) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(finding.level), name_of(finding.kind));
  }
  return text;
}

std::string names_in(const Field& field) {
  std::string text;
  for (const DeviceStatus& status : field.fleet().devices) text += (text.empty() ? "" : " ") + status.device.id;
  return text;
}

// `gate` is well. `probe` is back after ten hours, with most of its backlog still to send. `well` has gone.
void play_small_fleet(Field& field) {
  field.report_every(5 * minute_ms, "well");
  field.report_every(5 * minute_ms, "probe");
  field.wait(10 * hour_ms - 20 * minute_ms);
  field.report_every(5 * minute_ms, "gate");
  field.send("probe", {124, Field::at(field.now() - 4 * second_ms)});
  field.send("probe", {124, Field::at(field.now() - 4 * second_ms)});
  field.lose("probe", 5, 6, "evicted");
  field.wait(10 * second_ms);
}

}  // namespace

TEST_CASE("status lists the worst device first") {
  ON_EACH_DATABASE();
  CHECK(status_as_text(field.fleet(), 50) == "No device has reported yet.\n");
  play_small_fleet(field);
  CHECK(status_as_text(field.fleet(), 50) == R"(3 devices: 2 online, 1 offline. 2 need attention.

   device       presence  heard  newest  delay  stored  pending  backlog  lost  gaps  duplicates
!! well         offline    10 h    10 h    0 s       4        0        -     0     0           0  silent for 10 h
!  probe        online     10 s    14 s    4 s       5      117     10 h     2     2           1  has yet to send up to 10 h of readings; lost 2 readings: dropped to make room
   gate         online     10 s    10 s    0 s       4        0        -     0     0           0
   all devices                                      13      117              2     2           1

What to do
   well: Check its power and its network. If it is gone for good, run `larder forget`.
   probe: Wait. If the pending count does not fall, check its network and the broker's limits.
   probe: Give its journal more room, or let it connect more often.
)");
  CHECK_THAT(status_as_text(field.fleet(), 1), Catch::Contains("(2 more)") && !Catch::Contains("probe"));
}

TEST_CASE("of two devices with one finding, the worse is first") {
  Field field;
  field.report("gone-b");
  field.wait(20 * day_ms);
  field.report("gone-a");
  field.wait(second_ms);
  field.lose("gone-c", 1, 1, "torn");  // silent for about as long, so its loss decides
  field.wait(2 * hour_ms + minute_ms);
  field.lose("lost-a", 1, 1, "torn");
  field.lose("lost-b", 1, 2003, "evicted");
  field.say("full-a", "status", R"({"refused":2})");
  field.say("full-b", "status", R"({"refused":12})");
  CHECK(names_in(field) == "full-b full-a gone-b gone-c gone-a lost-b lost-a");
}

TEST_CASE("numbers in names are ordered as numbers") {
  Field field;
  const std::vector<std::string> names{
      "7", "hobo", "hobo-3", "hobo02", "hobo2", "hobo2a9", "hobo2a10", "hobo10", "hobo100000000000000000000", "hobos"};
  for (const std::string& name : names) field.report(name);
  CHECK(names_in(field) == fmt::format("{}", fmt::join(names, " ")));
}

TEST_CASE("status says what happened and what to do, in plain words") {
  Field field;
  for (const char* device : {"a", "b", "c", "d", "e"}) field.say(device, "status", R"({"refused":12})");
  field.report("twins", R"({"n":1})");
  field.send("twins", {1, Field::at(field.now()), R"({"n":2})"});
  field.lose("worn", 1, 1, "torn");
  field.lose("worn", 2, 4, "damaged");
  const std::string text = status_as_text(field.fleet(), 50);
  for (const char* words : {"could not keep 12 new readings, 0 s ago: its journal is probably full\n",
                            "a, b, c and 2 more: Let it connect and deliver, or give its journal more room.",
                            "1 reading reused the number of another: two devices probably run copies of one journal\n",
                            "twins: Give each device its own id and a new journal",
                            "lost 4 readings: 3 damaged in its flash, 1 cut off by a power failure\n",
                            "worn: If this happens again, replace its flash or card.\n"}) {
    CHECK_THAT(text, Catch::Contains(words));
  }
}

TEST_CASE("status gives programs the same figures") {
  Field field;
  play_small_fleet(field);
  const auto json = nlohmann::json::parse(status_as_json(field.fleet()));
  CHECK(json.at("level") == "critical");
  CHECK(json.at("receiver").at("listening") == true);
  CHECK(json.at("total").at("stored") == 13);
  CHECK(json.at("total").at("presence").at("offline") == 1);
  CHECK(json.at("devices").at(1) == nlohmann::json::parse(R"({
      "device":"probe","level":"warning","presence":"online","last_heard":1767264000000,"expected_every_ms":300000,
      "freshness":"fresh","newest_ts":1767263996000,"newest_time_quality":"synced","delay_ms":4000,
      "backlog_age_ms":36010000,"stored":5,"pending":117,"lost":2,"lost_by_reason":{"evicted":2},"gaps":2,
      "duplicates":1,"conflicts":0,"pruned":0,"refusals":[],"damaged_messages":0,"heartbeat":null,"children":[],
      "findings":[{"kind":"backlog","level":"warning","text":"has yet to send up to 10 h of readings",
                   "advice":"Wait. If the pending count does not fall, check its network and the broker's limits."},
                  {"kind":"losses","level":"warning","text":"lost 2 readings: dropped to make room",
                   "advice":"Give its journal more room, or let it connect more often."}]})"));
}

TEST_CASE("two devices with one id are pointed out, and a replaced journal is not") {
  Field field;
  const bool twins = GENERATE(false, true);
  field.send("probe", {1, Field::at(field.now()), "{}", "aa"});
  for (server::Seq seq = 1; seq <= 3; ++seq) {
    field.wait(minute_ms);
    field.send("probe", {seq, Field::at(field.now()), "{}", "bb"});
    field.wait(minute_ms);
    if (twins || seq == 1) field.send("probe", {seq + 1, Field::at(field.now()), "{}", "aa"});  // or one late batch
  }
  CHECK(findings_in(field) == (twins ? "critical shared_id" : ""));
}

TEST_CASE("refusals, conflicts and losses raise the alarm for a day") {
  ON_EACH_DATABASE();
  field.report("probe", R"({"n":1})");
  field.send("probe", {1, Field::at(field.now()), R"({"n":2})"});
  field.report("probe");
  field.lose("probe", 2, 3, "damaged");
  field.say("probe", "status", R"({"every_s":900,"refused":7})");
  CHECK(findings_in(field) == "critical refusing, critical conflicts, warning losses");

  field.wait(day_ms);
  field.send("probe", {4, Field::at(field.now())});
  field.say("probe", "status", R"({"every_s":900,"refused":7})");
  CHECK(findings_in(field) == "ok conflicts, ok losses");
  CHECK(field.fleet().level() == Level::ok);
}

TEST_CASE("refusals are shown with their causes for good, and a heartbeat's count does not hide them") {
  ON_EACH_DATABASE();
  field.report("probe");
  const auto refuse = [&field](int after, int count, const char* why) {
    field.wait(minute_ms);
    field.refuse("probe", after, count, why);
  };
  refuse(0, 24, "full");
  refuse(1, 1000, "full");
  refuse(1, 2, "bad_reading");
  field.say("probe", "status", R"({"every_s":900,"refused":7})");
  REQUIRE(findings_in(field) == "critical refusing");
  CHECK(field.worst().findings[0].text ==
        "could not keep 1026 new readings: 1024 for lack of room (last on main after seq 1, reported 60 s ago), "
        "2 as bad input (last on main after seq 1, reported 0 s ago)");
  CHECK_THAT(status_as_text(field.fleet(), 1), Catch::Contains("give that lane more room"));
  CHECK(nlohmann::json::parse(status_as_json(field.fleet()))["devices"][0]["refusals"][1] ==
        nlohmann::json{{"cause", "full"},
                       {"count", 1024},
                       {"lane", "main"},
                       {"after_seq", 1},
                       {"reported_at", field.now() - minute_ms}});
  CHECK_THAT(FleetMetrics(field.db()).text(),
             Catch::Contains("\nlarder_fleet_refused_readings{cause=\"full\"} 1024\n"));

  field.wait(day_ms);
  field.report("probe");
  CHECK(findings_in(field) == "ok refusing");
  field.say("probe", "status", R"({"every_s":900,"refused":9})");
  CHECK(findings_in(field) == "critical refusing");
}

TEST_CASE("a device's damaged messages are counted, and raise a warning for a day") {
  ON_EACH_DATABASE();
  field.report("probe");
  for (int n = 0; n < 2; ++n) field.say("probe", "status", R"({"every_s":900,"crc":"00000000"})");
  CHECK(findings_in(field) == "warning damaged_messages");
  CHECK_THAT(status_as_text(field.fleet(), 1), Catch::Contains("had 2 messages damaged on the way"));
  CHECK_THAT(status_as_json(field.fleet()), Catch::Contains(R"("damaged_messages":2)"));
  CHECK_THAT(FleetMetrics(field.db()).text(), Catch::Contains("\nlarder_fleet_damaged_messages 2\n"));
  field.wait(day_ms);
  field.report("probe");
  CHECK(findings_in(field) == "ok damaged_messages");
}

TEST_CASE("a device whose heartbeats arrive and whose batches do not is pointed out") {
  Field field;
  field.say("probe", "status", R"({"every_s":900,"pending":40})");
  CHECK(findings_in(field).empty());
  field.wait(2 * minute_ms);
  CHECK(findings_in(field) == "warning undelivered");
  field.report("probe");
  CHECK(findings_in(field).empty());
}

TEST_CASE("what a heartbeat says is wrong is pointed out, until one does not say it") {
  Field field;
  field.say("probe", "status", R"({"every_s":900,"stuck":"soil","clocks_disagree":true})");
  CHECK(findings_in(field) == "warning time_sources, warning stuck");
  field.wait(minute_ms);
  field.say("probe", "status", R"({"every_s":900})");
  CHECK(findings_in(field).empty());
}

TEST_CASE("frequent heartbeats do not hide that no batch arrives") {
  Field field;
  field.say("probe", "link", R"({"state":"online"})");
  for (int beat = 0; beat < 6; ++beat) {
    field.say("probe", "status", R"({"every_s":30,"pending":40})");
    CHECK(findings_in(field) == (beat <= 2 ? "" : "warning undelivered"));
    field.wait(30 * second_ms);
  }
}

TEST_CASE("a heartbeat that crosses a receipt raises no alarm") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  field.wait(100);
  field.say("probe", "status", R"({"every_s":900,"pending":1})");
  field.wait(4 * minute_ms);
  CHECK(findings_in(field).empty());
}

TEST_CASE("times that disagree with the receiver's clock are pointed out until they agree") {
  ON_EACH_DATABASE();
  const auto report_ahead = [&field](const char* device) {
    field.send(device, {1, Field::at(field.now() + 2 * day_ms)});
  };
  report_ahead("a");
  CHECK(findings_in(field) == "warning clock");
  CHECK(field.worst().findings.at(0).text == "gave times 2 d ahead of the receiver's clock");
  CHECK(field.worst().findings.at(0).advice == "Check both clocks.");
  CHECK(receiver_notice(field.fleet()).empty());

  field.send("another-way", {1, Field::at(field.now() + 2 * hour_ms)});
  report_ahead("b");
  report_ahead("c");
  CHECK(field.worst().findings.at(0).advice == "Check the receiver's clock.");
  CHECK_THAT(status_as_text(field.fleet(), 0), Catch::StartsWith("The receiver's clock is probably wrong") &&
                                                   Catch::Contains("3 devices gave times 2 d ahead of it"));

  field.wait(minute_ms);
  for (const char* device : {"a", "b", "c", "another-way"}) field.send(device, {2, Field::at(field.now())});
  CHECK(field.fleet().level() == Level::ok);
  CHECK(receiver_notice(field.fleet()).empty());
}

TEST_CASE("a receiver's clock that is ahead is pointed out, unless the operator allows data of that age") {
  Field field;
  for (server::Seq seq = 1; seq <= 2; ++seq) {
    field.wait(minute_ms);
    field.send("probe", {seq, Field::at(field.now() - 5 * minute_ms)});
  }
  CHECK(field.worst().findings.at(0).text == "gave times 5 min behind the receiver's clock");
  Snapshot snapshot(field.db());
  CHECK(read_fleet_status(snapshot, {field.now(), {}, hour_ms}).level() == Level::ok);
}

TEST_CASE("the documented statement puts the kept times back") {
  ON_EACH_DATABASE();
  field.send("probe", {1, Field::at(field.now() + 2 * day_ms)});
  field.send("probe", {2, Field::at(5000)});
  field.send("probe", {3, R"("ts":null)"});
  const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/receiver.md");
  const size_t start = page.find("UPDATE readings");
  larder::test::ask(field.db(), page.substr(start, page.find(';', start) - start));
  CHECK(larder::test::ask(field.db(), "SELECT ts - received_at, time_quality, device_ts FROM readings ORDER BY seq") ==
        "172800000|estimated|\n0|received|5000\n0|received|");
}

TEST_CASE("a lane that brings only undecoded structs is pointed out") {
  ON_EACH_DATABASE();
  const std::string packed = R"({"kind":7,"base64":"AQI="})";
  const auto findings_after = [&field](const std::string& values) {
    field.report("probe", values);
    return findings_in(field);
  };
  CHECK(findings_after(packed) == "warning undecoded");
  CHECK(field.fleet().level() == Level::warning);
  CHECK(findings_after(R"({"base64":"is only a key here"})").empty());
  CHECK(findings_after(packed).empty());
  CHECK(findings_after(packed).empty());
  CHECK(findings_after(packed) == "warning undecoded");
  for (int i = 0; i < 3; ++i) CHECK(findings_after(R"({"kind":0,"base64":"AQI="})").empty());

  field.send("probe", {1, Field::at(field.now()), packed, "dd", "radio"});
  CHECK_THAT(field.worst().findings.at(0).text, Catch::StartsWith("sends raw bytes in place of values on radio"));
  field.wait(day_ms);
  CHECK(findings_after("{}") == "ok undecoded");
}

TEST_CASE("a retired device fails no check") {
  Field field;
  field.report_every(5 * minute_ms, "probe");
  field.lose("probe", 5, 5, "torn");
  field.wait(hour_ms);
  REQUIRE(field.fleet().level() == Level::critical);
  field.say("probe", "link", "");
  CHECK(field.worst().presence == Presence::retired);
  CHECK(field.fleet().level() == Level::ok);
}

TEST_CASE("status takes the operator's devices and limit for stale data") {
  Field field;
  play_small_fleet(field);
  Snapshot snapshot(field.db());
  const FleetStatus gate = read_fleet_status(snapshot, {field.now(), {"gate"}, 5 * second_ms});
  CHECK(gate.total.stored == 4);
  CHECK(gate.devices.at(0).freshness == Freshness::stale);
  CHECK(failure_of([&] { read_fleet_status(snapshot, {field.now(), {"gaet"}}); }) == EX_DATAERR);
}

}  // namespace larder::cli::test
