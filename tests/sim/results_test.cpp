// The results in docs/firmware/simulator.md and docs/internals/pacing.md.
// All times are virtual, so the machine's load does not matter.
#include "sim/runs.hpp"

namespace larder::sim {
namespace {

TEST_CASE("on the calibrated links no-queue loses what the field result did, and Larder nothing") {
  const auto [name, field_lost, field_duplicates] =
      GENERATE(table<const char*, double, double>({{"orchard-4g", 5.9, 2.1}, {"orchard-deep", 11.1, 3.4}}));
  Scenario scenario = scenario_named(name);
  scenario.devices = 2;  // a tenth of the fleet, so the share is rougher
  const Result plain = simulate(scenario, Design::no_queue, 1);
  CHECK(std::abs(percent_of_taken(plain.counts.lost, plain) - field_lost) < 1.5);
  const Result larder = kept(scenario);
  CHECK(larder.counts.lost + larder.counts.refused == 0);
  CHECK(percent_of_taken(larder.counts.wire_duplicates, larder) < field_duplicates);
  CHECK(larder.counts.taken + larder.counts.not_taken == int64_t{2} * 14 * 288);
}

TEST_CASE("behind a bad backend a queue that frees on PUBACK loses readings without a word, and Larder none") {
  Scenario scenario = scenario_named("bad-backend");
  scenario.devices = 1;
  scenario.broker.queue_limit = 20;
  const Result puback = simulate(scenario, Design::puback_queue, 1);
  CHECK(puback.counts.lost_by_reason.count("undeclared") == 1);
  CHECK(puback.breaches.count > 0);
  CHECK(kept(scenario).counts.stored == int64_t{14} * 288);
}

TEST_CASE("97 days of real outages lose nothing") {
  const std::filesystem::path log = LARDER_SOURCE_DIR "/../shared/data/link-saint-eynard.json";
  if (!std::filesystem::exists(log)) {
    WARN("SKIPPED: there is no " << log);
    return;
  }
  const Scenario scenario = parse_scenario(read_scenario_file(log), log);
  const Counts counts = kept(scenario).counts;
  CHECK(counts.stored >= scenario.duration_ms / 300'000);
  CHECK(counts.lost + counts.refused == 0);
}

TEST_CASE("three days of backlog: the newest reading comes first, and the rest in time") {
  const auto [pace, limit_ms] = GENERATE(table<const char*, int64_t>({{"field", 150'000}, {"eager", 20'000}}));
  Scenario scenario = scenario_named("recovery");
  scenario.pace = pace_named(pace);
  const Recovery recovery = kept(scenario).recovery.value();
  CHECK(recovery.backlog == 864);
  CHECK(recovery.devices_not_drained == 0);
  CHECK(recovery.newest_after_connecting_ms <= 2000);
  CHECK(recovery.drained_after_connecting_ms <= limit_ms);
  CHECK(recovery.batches.front().readings == 1);
  CHECK(recovery_as_svg(recovery).find(">1000</text>") != std::string::npos);
}

TEST_CASE("500 devices that come back at once all drain, and waste less with the pacer") {
  Scenario scenario = scenario_named("stampede");
  scenario.duration_ms = scenario.outages.back().to_ms + 300'000;
  const Recovery paced = kept(scenario).recovery.value();
  scenario.pace = pace_named("none");
  const Recovery unpaced = kept(scenario).recovery.value();
  CHECK(paced.backlog >= 12'000);
  CHECK(paced.devices_not_drained == 0);
  CHECK(paced.drained_after_connecting_ms < 120'000);
  CHECK(paced.traffic.wasted_bytes < unpaced.traffic.wasted_bytes / 10);
}

TEST_CASE("after three days offline with a clock 1% out, every time is within 2 s") {
  Scenario scenario = scenario_of(R"({"duration_s": 264600, "outages_s": [[3600, 262800]]})");
  scenario.clock.drift_ppm = GENERATE(10'000, -10'000);
  scenario.device.awake_ms = GENERATE(0, 20'000);
  const Counts counts = kept(scenario).counts;
  CHECK(counts.received == 0);
  CHECK(std::max(counts.worst_synced_error_ms, counts.worst_estimated_error_ms) <= 2000);
}

TEST_CASE("readings from boots that never synced are estimated, and in order in the database") {
  const Scenario scenario = scenario_of(R"({"outages_s": [[3600, 82800]], "clock": {"drift_ppm": 10000},
      "device": {"power_cuts": {"every_s": 7200, "min_s": 1, "max_s": 3600}}})");
  const Counts counts = kept(scenario, GENERATE(as<uint64_t>(), 1, 2, 3)).counts;
  CHECK(counts.estimated > 100);
  CHECK(counts.out_of_order == 0);
}

TEST_CASE("a scenario beyond the promise is reported as breaking it") {
  const auto [json, words] = GENERATE(table<const char*, const char*>({
      {R"({"clock": {"declared": "crystal", "drift_ppm": 50000}, "receiver": {"four_key_receipts": true}})",
       "is synced with a bound of"},
      {R"({"receiver": {"four_key_receipts": true, "restores": {"every_s": 3600, "min_s": 3600}}})",
       "nothing says why"},
  }));
  const Breaches breaches = simulate(scenario_of(json), Design::larder, 1).breaches;
  REQUIRE(breaches.count > 0);
  INFO(breaches.first[0]);
  CHECK(breaches.first[0].find(words) != std::string::npos);
}

}  // namespace
}  // namespace larder::sim
