// `larder coverage`: the holes of a period, their times and their reasons.
#include <nlohmann/json.hpp>
#include <random>

#include "coverage/answer.hpp"
#include "coverage/coverage.hpp"
#include "coverage/silences.hpp"
#include "expect/expect.hpp"
#include "monitor/field.hpp"

namespace larder::cli::test {
namespace {

constexpr std::int64_t five_minutes = 5 * minute_ms;

server::UnixMs hour(double hours) { return new_year + static_cast<std::int64_t>(hours * hour_ms); }

std::vector<server::UnixMs> times_every(std::int64_t ms, double from_hour, double to_hour) {
  std::vector<server::UnixMs> times;
  for (server::UnixMs at = hour(from_hour); at <= hour(to_hour); at += ms) times.push_back(at);
  return times;
}

std::vector<server::UnixMs> joined(std::initializer_list<std::vector<server::UnixMs>> parts) {
  std::vector<server::UnixMs> times;
  for (const auto& part : parts) times.insert(times.end(), part.begin(), part.end());
  return times;
}

// Sends them as one backlog. Returns the last seq.
server::Seq store_times(Field& field, const std::string& device, server::Seq after,
                        const std::vector<server::UnixMs>& times, const std::string& lane = "main") {
  std::vector<std::string> records;
  records.reserve(times.size());
  server::Seq seq = after;
  for (const server::UnixMs ts : times)
    records.push_back(fmt::format(R"({{"seq":{},"ts":{},"values":{{}}}})", ++seq, ts));
  field.send_batch(device, after + 1, records, "aa", lane);
  return seq;
}

nlohmann::json coverage_in(const Field& field, const Selection& selection) {
  Snapshot snapshot(field.db());
  return nlohmann::json::parse(coverage_as_json(answer_coverage(snapshot, selection, field.now())));
}

// Such as "silent 3-5, torn 8-8.5", in hours.
std::string hours_of(const nlohmann::json& holes) {
  std::vector<std::string> texts;
  const auto hours = [](const nlohmann::json& at) {
    return static_cast<double>(at.get<std::int64_t>() - new_year) / hour_ms;
  };
  for (const nlohmann::json& hole : holes) {
    texts.push_back(fmt::format("{} {:.4g}-{:.4g}", hole.at("why").get<std::string>(), hours(hole.at("from")),
                                hours(hole.at("to"))));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

// The scan of the whole fleet and that of one device are different queries, and must agree.
nlohmann::json device_coverage(const Field& field, const std::string& device, Selection selection = {}) {
  const nlohmann::json fleet = coverage_in(field, selection).at("devices");
  selection.devices = {device};
  nlohmann::json alone = coverage_in(field, selection).at("devices").at(0);
  REQUIRE(std::count(fleet.begin(), fleet.end(), alone) == 1);
  return alone;
}

std::string holes_of(const Field& field, const std::string& device, double from_hour = 0, double to_hour = 1e5) {
  return hours_of(device_coverage(field, device, {{}, "", hour(from_hour), hour(to_hour)}).at("holes"));
}

std::string silences_in(const std::vector<server::UnixMs>& times) {
  Silences silences(15 * minute_ms, false);
  for (const server::UnixMs ts : times) silences.add(ts);
  nlohmann::json holes = nlohmann::json::array();
  for (const Silence& silence : silences.finish())
    holes.push_back({{"why", "silent"}, {"from", silence.from}, {"to", silence.to}});
  return hours_of(holes);
}

// Three days, of which `full` refused 20 hours and `off` missed 6. `well` lacks nothing.
void play_three_days(Field& field) {
  field.wait(72 * hour_ms);
  const server::Seq head = store_times(field, "full", 0, times_every(five_minutes, 0, 10));
  field.refuse("full", head, 240, "full");
  store_times(field, "full", head, times_every(five_minutes, 30, 72));
  store_times(field, "off", 0, joined({times_every(five_minutes, 0, 21), times_every(five_minutes, 27, 72)}));
  store_times(field, "well", 0, times_every(15 * minute_ms, 0, 72));
}

}  // namespace

TEST_CASE("a device that refused readings and one that was switched off have a dated hole each") {
  ON_EACH_DATABASE();
  play_three_days(field);
  CHECK(holes_of(field, "full") == "refused 10-30");
  CHECK(holes_of(field, "off") == "silent 21-27");
  CHECK(holes_of(field, "well").empty());
  CHECK(larder::test::ask(field.db(), "SELECT device, count, cause, from_ts, to_ts FROM timed_refusals") ==
        fmt::format("full|240|full|{}|{}", hour(10), hour(30)));

  Snapshot snapshot(field.db());
  CHECK(coverage_as_text(answer_coverage(snapshot, {{}, "", hour(0), hour(48)}, field.now()), false) ==
        R"(From 2026-01-01 00:00 to 2026-01-03 00:00 UTC: 2 of 3 devices have holes.

  device  final through     stored  holes  synced  estimated  within  received
! full    2026-01-03 00:00     337      1     337          0       -         0
! off     2026-01-03 00:00     505      1     505          0       -         0
  well    2026-01-03 00:00     192      0     192          0       -         0

device  why                  from                to  length
full    refused  2026-01-01 10:00  2026-01-02 06:00    20 h  240 refused for lack of room, on main
off     silent   2026-01-01 21:00  2026-01-02 03:00     6 h  no readings
)");
}

TEST_CASE("a hole is cut to the period, and fails the check only of a period that it is in") {
  ON_EACH_DATABASE();
  play_three_days(field);
  CHECK(holes_of(field, "full", 12, 14) == "refused 12-14");
  CHECK(holes_of(field, "off", 24, 40) == "silent 24-27");
  CHECK(holes_of(field, "off", 0, 24) == "silent 21-24");
  CHECK(holes_of(field, "off", 23, 23.1) == "silent 23-23.1");
  CHECK(holes_of(field, "off", 26.85, 30) == "silent 26.85-27");
  CHECK(holes_of(field, "well", 1.05, 1.2).empty());
  const auto checked = [&field](double from, double to) {
    return run_coverage({field.db(), {{}, "", std::to_string(hour(from)), std::to_string(hour(to))}, false, true});
  };
  CHECK(checked(0, 10) == 0);
  CHECK(checked(30, 72) == 0);
  CHECK(checked(29, 72) == 1);
  Snapshot snapshot(field.db());
  CHECK(failure_of([&] { answer_coverage(snapshot, {{}, "", hour(73)}, field.now()); }) == EX_USAGE);
}

TEST_CASE("losses and pending readings are dated by the readings beside them, in SQL too") {
  ON_EACH_DATABASE();
  field.wait(40 * hour_ms);
  field.lose("probe", 1, 4, "evicted");
  server::Seq head = store_times(field, "probe", 4, times_every(15 * minute_ms, 2, 10));
  field.lose("probe", head + 1, head + 1, "torn");
  head = store_times(field, "probe", head + 1, times_every(15 * minute_ms, 20, 30));
  store_times(field, "probe", head + 19, times_every(15 * minute_ms, 35, 40));

  // One torn reading does not explain ten hours.
  CHECK(holes_of(field, "probe") == "evicted 1-2, torn 10-20, silent 10-20, pending 30-35");
  CHECK(holes_of(field, "probe", 0, 0.5).empty());
  const nlohmann::json probe = device_coverage(field, "probe");
  CHECK(probe.at("final_through") == hour(30));
  CHECK(probe.at("holes").at(0).at("from_is_guess") == true);
  CHECK(probe.at("holes").at(3).at("count") == 19);
  CHECK(larder::test::ask(field.db(), "SELECT reason, count, from_ts, to_ts FROM timed_losses ORDER BY first_seq") ==
        fmt::format("evicted|4||{}\ntorn|1|{}|{}", hour(2), hour(10), hour(20)));
}

TEST_CASE("a bad line in a device's first run makes no hole in the day before") {
  Field field;
  field.wait(30 * hour_ms);
  field.refuse("cron", 0, 1, "bad_reading");
  field.report("cron");
  field.say("cron", "link", R"({"state":"sleeping","wake_in_s":0})");
  CHECK(holes_of(field, "cron") == "refused 29.75-30");
}

TEST_CASE("a device is silent from its last reading once it is overdue, until it is retired") {
  ON_EACH_DATABASE();
  field.wait(10 * hour_ms);
  store_times(field, "dead", 0, times_every(five_minutes, 4, 10));
  store_times(field, "asleep", 0, times_every(five_minutes, 4, 10));
  field.say("asleep", "link", R"({"state":"sleeping","wake_in_s":86400})");
  field.wait(10 * hour_ms);
  CHECK(holes_of(field, "dead") == "silent 10-20");  // and not before it was installed
  CHECK(holes_of(field, "dead", 15) == "silent 15-20");
  CHECK(holes_of(field, "asleep").empty());
  CHECK(device_coverage(field, "asleep").at("final_through") == hour(10));
  field.say("dead", "link", "");
  CHECK(holes_of(field, "dead").empty());
}

TEST_CASE("the time after a new device's only backlog is not final until it is silent") {
  Field field;
  field.wait(30 * hour_ms);
  store_times(field, "new", 0, times_every(10 * minute_ms, 0, 24));
  field.say("new", "status", R"({"every_s":900,"pending":0})");
  CHECK(device_coverage(field, "new").at("final_through") == hour(24));
  field.wait(90 * hour_ms);
  field.say("new", "status", R"({"every_s":900,"pending":0})");
  CHECK(holes_of(field, "new", 48, 96) == "silent 48-96");
  CHECK(device_coverage(field, "new").at("final_through") == hour(120));
}

TEST_CASE("nothing is final while a heartbeat counts readings that no batch has told of") {
  ON_EACH_DATABASE();
  field.wait(10 * hour_ms);
  store_times(field, "probe", 0, times_every(hour_ms, 0, 10));
  field.wait(second_ms);
  field.say("probe", "status", R"({"every_s":900,"pending":3})");
  CHECK(device_coverage(field, "probe").at("final_through").is_null());
  store_times(field, "probe", 0, times_every(hour_ms, 7, 9), "bulk");
  CHECK(device_coverage(field, "probe").at("final_through") == hour(9));

  // The newest reading goes before a backlog, and so before the heartbeat that still counts it.
  store_times(field, "hasty", 10, {hour(10)});
  field.wait(second_ms);
  field.say("hasty", "status", R"({"every_s":900,"pending":11})");
  store_times(field, "hasty", 0, times_every(hour_ms, 0, 9));
  CHECK(device_coverage(field, "hasty").at("final_through") == hour(10));
}

TEST_CASE("a reading that was dated at its arrival does not date the hole beside it") {
  ON_EACH_DATABASE();
  field.wait(40 * hour_ms);
  server::Seq head = store_times(field, "probe", 0, times_every(hour_ms, 0, 10));
  field.send("probe", {++head, R"("ts":null)"});
  field.refuse("probe", head, 1, "full");
  field.lose("probe", head + 1, head + 1, "corrupt");
  field.send("probe", {head + 2, R"("ts":null)"});
  head = store_times(field, "probe", head + 2, times_every(hour_ms, 12, 20));
  field.send("probe", {++head, Field::at(field.now()) + R"(,"time":"estimated")"});
  store_times(field, "probe", head + 19, {hour(40)});
  CHECK(holes_of(field, "probe") == "corrupt 10-12, refused 10-12, pending 20-40");
  CHECK(device_coverage(field, "probe").at("final_through") == hour(20));
  for (const std::string view : {"timed_losses", "timed_refusals"})
    CHECK(larder::test::ask(field.db(), "SELECT from_ts, to_ts FROM " + view) ==
          fmt::format("{}|{}", hour(10), hour(12)));
}

TEST_CASE("what a replaced journal left unsent ends where the next journal starts") {
  ON_EACH_DATABASE();
  field.wait(40 * hour_ms);
  store_times(field, "probe", 0, times_every(hour_ms, 0, 10));
  field.say("probe", "data/main", R"({"v":1,"stream":"aa","first":12,"last":11,"head":12,"token":"t"})");
  for (server::Seq seq = 1; seq <= 29; ++seq)
    field.send("probe", {seq, Field::at(hour(11) + seq * hour_ms), "{}", "bb"});
  CHECK(holes_of(field, "probe") == "abandoned 10-12");
  CHECK(larder::test::ask(field.db(), "SELECT to_ts FROM timed_losses") == std::to_string(hour(12)));
}

TEST_CASE("a hole among pruned readings is before the pruned time, and one that reaches a kept reading stays") {
  ON_EACH_DATABASE();
  field.wait(30 * hour_ms);
  store_times(field, "probe", 0, times_every(hour_ms, 0, 3));
  field.refuse("probe", 4, 1, "full");
  field.lose("probe", 5, 5, "torn");
  field.lose("probe", 6, 6, "corrupt");
  store_times(field, "probe", 6, times_every(hour_ms, 7, 9));
  field.lose("probe", 10, 12, "evicted");
  field.lose("probe", 13, 15, "damaged");
  store_times(field, "probe", 15, times_every(hour_ms, 16, 30));
  larder::test::ask(field.db(), fmt::format("DELETE FROM readings WHERE seq < 10;"
                                            "UPDATE streams SET pruned = 7, pruned_before = {}",
                                            hour(14)));
  CHECK(holes_of(field, "probe", 14) == "evicted 14-16, damaged 14-16");
}

TEST_CASE("what an operator states decides what a hole is") {
  ON_EACH_DATABASE();
  run_expect({field.db(), {"absent"}}, field.now());
  field.wait(30 * hour_ms);
  store_times(field, "door", 0, joined({times_every(five_minutes, 0, 2), times_every(five_minutes, 28, 30)}));
  store_times(field, "slow", 0, times_every(10 * hour_ms, 0, 30));
  REQUIRE(holes_of(field, "door") == "silent 2-28");
  run_expect({field.db(), {"door"}, "", true}, field.now());
  run_expect({field.db(), {"slow"}, "1h"}, field.now());
  CHECK(holes_of(field, "door").empty());
  CHECK(holes_of(field, "slow") == "silent 0-10, silent 10-20, silent 20-30");
  CHECK(holes_of(field, "absent") == "silent 0-30");
}

TEST_CASE("one lane's readings fill a device's silence, unless the other lane is asked for") {
  ON_EACH_DATABASE();
  field.wait(10 * hour_ms);
  store_times(field, "probe", 0, joined({times_every(five_minutes, 0, 2), times_every(five_minutes, 5, 10)}));
  store_times(field, "probe", 0, times_every(five_minutes, 0, 9), "state");
  CHECK(holes_of(field, "probe").empty());
  CHECK(device_coverage(field, "probe").at("final_through") == hour(9));
  CHECK(hours_of(device_coverage(field, "probe", {{}, "main"}).at("holes")) == "silent 2-5");
  field.say("probe", "status", R"({"every_s":900,"pending":0})");
  CHECK(device_coverage(field, "probe").at("final_through") == hour(10));
}

TEST_CASE("coverage says how good the times are") {
  ON_EACH_DATABASE();
  field.wait(hour_ms);
  store_times(field, "probe", 0, times_every(10 * minute_ms, 0, 0.9));
  field.send("probe", {7, R"("ts":null)"});
  larder::test::ask(field.db(),
                    "UPDATE readings SET time_quality = 'estimated', ts_error_ms = seq * 20000 WHERE seq < 3");
  CHECK(device_coverage(field, "probe").at("times") ==
        nlohmann::json{{"synced", 4}, {"estimated", 2}, {"received", 1}, {"worst_estimate_ms", 40000}});
  larder::test::ask(field.db(), "UPDATE readings SET ts_error_ms = NULL WHERE seq = 1");
  CHECK(device_coverage(field, "probe").at("times").at("worst_estimate_ms").is_null());
  CHECK(device_coverage(field, "probe", {{}, "", hour(0.3), hour(0.9)}).at("times").at("estimated") == 0);
}

TEST_CASE("pruned readings are no hole") {
  ON_EACH_DATABASE();
  field.wait(20 * hour_ms);
  store_times(field, "probe", 0, times_every(15 * minute_ms, 0, 20));
  // As if the first had arrived late, and was spared.
  larder::test::ask(field.db(), fmt::format("DELETE FROM readings WHERE seq BETWEEN 2 AND 40;"
                                            "UPDATE streams SET pruned = 39, pruned_before = {}",
                                            hour(10)));
  CHECK(holes_of(field, "probe").empty());
  CHECK(device_coverage(field, "probe").at("pruned_before") == hour(10));
  larder::test::ask(field.db(), fmt::format("DELETE FROM readings; UPDATE streams SET pruned_before = {}", hour(25)));
  field.wait(30 * hour_ms);
  CHECK(holes_of(field, "probe") == "silent 25-50");
}

TEST_CASE("a child has holes of its own and those of its gateway, and a passing car has none") {
  ON_EACH_DATABASE();
  field.wait(48 * hour_ms);
  std::vector<std::string> records;
  const auto hear = [&records](const char* child, server::UnixMs ts) {
    records.push_back(fmt::format(R"({{"seq":{},"ts":{},"values":{{"id":"{}"}}}})", records.size() + 1, ts, child));
  };
  for (const server::UnixMs ts : joined({times_every(30 * minute_ms, 0, 10), times_every(30 * minute_ms, 14, 48)})) {
    hear("well", ts);
    if (ts <= hour(20) || ts >= hour(25)) hear("weak", ts);
    if (ts <= hour(40)) hear("dead", ts);
    if (ts == hour(1) || ts == hour(30)) hear("car", ts);
  }
  field.say("barn", "data/main",
            fmt::format(R"({{"v":1,"stream":"aa","first":1,"last":{},"token":"t","child_key":"id","records":[{}]}})",
                        records.size(), fmt::join(records, ",")));
  const nlohmann::json barn = device_coverage(field, "barn");
  CHECK(hours_of(barn.at("holes")) == "silent 10-14");
  std::string children;
  for (const nlohmann::json& child : barn.at("children")) {
    children += fmt::format("{} {}: {}\n", child.at("child").get<std::string>(), child.at("stored").dump(),
                            hours_of(child.at("holes")));
  }
  CHECK(children ==
        "car 2: \ndead 74: silent 10-14, silent 40-48\nweak 81: silent 10-14, silent 20-25\nwell 90: silent 10-14\n");
  CHECK(barn.at("children").at(3).at("holes").at(0).at("as_gateway") == true);
  const nlohmann::json dead = device_coverage(field, "barn", {{}, "", hour(44), hour(46), "dead"}).at("children");
  REQUIRE(dead.size() == 1);
  CHECK(hours_of(dead.at(0).at("holes")) == "silent 44-46");
}

TEST_CASE("coverage reads the databases of earlier releases") {
  const larder::test::Scratch folder;
  const int version = GENERATE(1, 2);
  Snapshot snapshot(larder::test::old_database(version, GENERATE("sqlite", "postgres"), folder));
  const server::UnixMs now = hour(1e4);
  std::int64_t stored = 0;
  for (const DeviceCoverage& device : answer_coverage(snapshot, {}, now).devices) stored += device.stored;
  CHECK(stored == read_fleet_status(snapshot, {now}).total.stored);
}

TEST_CASE("neither a change of pace nor a burst is a silence") {
  CHECK(silences_in(joined({times_every(minute_ms, 0, 5), times_every(hour_ms, 6, 50), times_every(minute_ms, 51, 55)}))
            .empty());
  std::vector<server::UnixMs> daily;
  for (const int day : {0, 1, 2, 3, 4, 5, 6, 10, 11, 12, 13, 14, 15}) {
    for (int line = 0; line < 300; ++line) daily.push_back(new_year + day * day_ms + line * second_ms);
  }
  CHECK(silences_in(daily) == "silent 144.1-240");
}

TEST_CASE("a device that is off each night has a silence each night") {
  CHECK(silences_in(joined({times_every(hour_ms, 6, 14), times_every(hour_ms, 30, 38),
                            times_every(hour_ms, 54, 62)})) == "silent 14-30, silent 38-54");
}

TEST_CASE("at any pace, with jitter and bursts, exactly the outages are silences") {
  const unsigned seed = GENERATE(range(1U, 101U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  const auto draw = [&random](std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(most - least + 1));
  };
  const std::int64_t every_ms = std::int64_t{10'000} << draw(0, 14);
  const std::int64_t burst = draw(1, 4);
  Silences silences(15 * minute_ms, false);
  std::vector<server::UnixMs> ends;
  server::UnixMs at = new_year;
  for (int outage = 0; outage < 6; ++outage) {
    if (outage != 0) ends.push_back(at += draw(2, 1000) * std::max(every_ms, five_minutes));
    const server::UnixMs until = at + draw(20, 60) * std::max(every_ms, minute_ms);
    for (; at < until; at += every_ms + draw(-every_ms / 10, every_ms / 10)) {
      for (std::int64_t line = 0; line < burst; ++line) silences.add(at + line * 2 * second_ms);
    }
  }
  std::vector<server::UnixMs> found;
  for (const Silence& silence : silences.finish()) found.push_back(silence.to);
  CHECK(found == ends);
}

}  // namespace larder::cli::test
