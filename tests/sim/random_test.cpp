// Every fault at once, mixed by seed. `tools/soak sim` runs many more seeds.
#include <fmt/core.h>

#include "sim/runs.hpp"

namespace larder::sim {
namespace {

void run_random_seeds(uint64_t first, uint64_t last) {
  std::map<std::string, int64_t> seen;
  for (uint64_t seed = first; seed <= last; ++seed) {
    INFO("replay with: larder simulate random --seed " << seed << " --trace");
    const Counts counts = kept(scenario_of(random_scenario(seed)), seed).counts;
    for (const auto& [reason, count] : counts.lost_by_reason) seen[reason] += count;
    seen["refused"] += counts.refused;
    seen["not taken"] += counts.not_taken;
    seen["spent"] += counts.spent_seqs;
    seen["duplicates"] += counts.wire_duplicates;
    seen["estimated"] += counts.estimated;
    seen["stored"] += counts.stored;
    seen["provable"] += counts.provable;
    seen["proven"] += counts.proven;
    seen["uncovered"] += counts.uncovered;
    seen["caught up"] += counts.caught_up;
    seen["over size"] += counts.over_size;
    seen["over rate"] += counts.over_rate;
    seen["too large"] += counts.too_large;
    seen["stuck"] += counts.stuck;
    seen["damaged messages"] += counts.damaged;
    seen["failed commits"] += counts.failed_commits;
    seen["refusals stored"] += counts.refusals_stored;
  }
  // A mix that had stopped reaching one of these would pass without meaning anything.
  for (const char* outcome :
       {"evicted", "expired", "overwritten", "refused", "not taken", "spent", "duplicates", "estimated",
        "undeliverable", "stuck", "damaged messages", "failed commits", "refusals stored", "provable", "uncovered",
        "caught up", "over size", "over rate", "too large"}) {
    INFO(outcome);
    CHECK(seen[outcome] > 0);
  }
  CHECK(seen["proven"] * 100 >= seen["provable"] * 97);
  CHECK(seen["uncovered"] * 5 <= seen["stored"]);
}

TEST_CASE("the promise holds for random seeds 1 to 150") { run_random_seeds(1, 150); }
TEST_CASE("the promise holds for random seeds 151 to 300") { run_random_seeds(151, 300); }

TEST_CASE("a database that fails on new rows for two days loses none of them") {
  const Scenario scenario = scenario_of(fmt::format(R"({{"duration_s": 180000, "pace": "{}",
    "receiver": {{"failing_rows": {{"every_s": 600, "min_s": 172800, "share": {}}}}}}})",
                                                    GENERATE("field", "eager"), GENERATE(1.0, 0.1)));
  const Counts counts = kept(scenario).counts;
  CHECK(counts.failed_commits > 100);
  CHECK(counts.stored == 600);
}

TEST_CASE("noise on one message in ten alters nothing, on either wire") {
  const Scenario scenario = scenario_of(
      fmt::format(R"({{"devices": 3, "device": {{"wire": "{}", "lanes": [{{"every_s": 60}}, {{"name": "log"}}]}},
    "link": {{"noise": {{"every_s": 10, "min_s": 86400, "share": 0.1}}}}}})",
                  GENERATE("json", "compact")));
  const Counts counts = kept(scenario).counts;
  CHECK(counts.damaged > 1000);
  CHECK(counts.lost == 0);
}

TEST_CASE("a gateway's 30 children come through a week's outage and power cuts under their own names") {
  const Scenario scenario = scenario_of(R"({"duration_s": 612000, "outages_s": [[3600, 608400]], "pace": "eager",
    "device": {"children": 30, "wire": "compact", "lanes": [{"every_s": 120}],
               "power_cuts": {"every_s": 86400, "max_s": 2}}})");
  const Counts counts = kept(scenario).counts;
  CHECK(counts.stored > 5000);
  CHECK(counts.lost == 0);
}

TEST_CASE("a node that sleeps without a Carry keeps a point that shows up a receiver's clock which is a minute out") {
  const Scenario scenario = scenario_of(R"({"duration_s": 21600, "pace": "eager",
    "device": {"awake_s": 5, "carry": false, "flash_cuts": {"every_s": 180, "min_s": 0, "max_s": 2},
               "lanes": [{"name": "main", "every_s": 72}]},
    "receiver": {"wrong_clock": {"every_s": 2700, "min_s": 1, "max_s": 600, "offset_s": 60}}})");
  CHECK(kept(scenario, GENERATE(as<uint64_t>(), 38, 61, 75, 100)).counts.synced > 0);
}

TEST_CASE("a slow second database behind a short queue gets readings that go in many parts") {
  const Scenario scenario = scenario_of(R"({"duration_s": 7200, "pace": "eager", "link": {"round_trip_ms": 20},
    "device": {"lanes": [{"every_s": 600, "large_share": 0.5, "large_bytes": 1800}]},
    "broker": {"in_flight": 1, "queue_limit": 2, "max_packet_bytes": 450}, "second_receiver": {"commit_ms": 3000}})");
  CHECK(kept(scenario).counts.stored == 12);
}

TEST_CASE("a node whose tick restarts at each wake has every reading dated, through outages") {
  const Scenario scenario = scenario_of(fmt::format(R"({{"outages_s": [[7200, 30000]], "pace": "eager",
    "device": {{"awake_s": 5, "tick_restarts": true, "carry": {}}}}})",
                                                    GENERATE(true, false)));
  const Counts counts = kept(scenario).counts;
  CHECK(counts.stored == 288);
  CHECK(counts.received == 0);
  CHECK(counts.estimated > 70);
}

TEST_CASE("the same seed gives the same output, and another seed gives another") {
  const auto output = [](uint64_t scenario, uint64_t seed) {
    return result_as_json({"random", "larder", 0, 1},
                          simulate(scenario_of(random_scenario(scenario)), Design::larder, seed));
  };
  const uint64_t scenario = GENERATE(as<uint64_t>(), 1, 2, 3, 4);
  const std::string first = output(scenario, 1);
  CHECK(output(scenario, 2) != first);
  CHECK(output(scenario, 1) == first);
}

}  // namespace
}  // namespace larder::sim
