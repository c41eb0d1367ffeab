// Scenario files and outage logs, as users write them.
#include <set>

#include "common/failure.hpp"
#include "sim/runs.hpp"
#include "simulate/sample.hpp"
#include "support/scratch.hpp"

namespace larder::sim {
namespace {

std::string refusal_of(const std::string& json) {
  try {
    simulate(scenario_of(json), Design::larder, 1);
  } catch (const cli::Failure& failure) {
    return failure.what();
  }
  return "accepted";
}

TEST_CASE("by default one device with 256 KiB takes a reading every 5 minutes for a day") {
  const Scenario scenario = scenario_of("{}");
  CHECK(scenario.device.flash.sector_size * scenario.device.flash.sector_count == 256 * 1024);
  const Counts counts = kept(scenario).counts;
  CHECK(counts.stored == 288);
  CHECK(counts.synced == 288);
  CHECK(counts.wire_duplicates == 0);
}

TEST_CASE("a mixed lane stores two structs, JSON and bytes, and what the broker cannot take goes in parts") {
  const Scenario scenario = scenario_of(R"({"broker": {"max_packet_bytes": 600},
      "device": {"lanes": [{"mixed": true, "large_share": 0.02, "large_bytes": 1400}]}})");
  testing::Dice dice(1);
  std::set<size_t> kinds;
  for (int i = 0; i < 50; ++i) kinds.insert(draw_sample(scenario.device.lanes[0], true, 0, dice).value.index());
  CHECK(kinds.size() == 4);
  const Counts counts = kept(scenario).counts;
  CHECK(counts.over_size > 0);
  CHECK(counts.stuck == 0);
  CHECK(counts.stored == 288);
}

TEST_CASE("every built-in scenario can be read") {
  for (const char* name :
       {"office", "orchard-4g", "orchard-deep", "bad-backend", "recovery", "stampede", "fleet-day"}) {
    CHECK(scenario_named(name).duration_ms > 0);
  }
}

TEST_CASE("outages may be in any order, overlap and overrun, in a file with a byte-order mark, CRLF and comments") {
  const Scenario scenario = scenario_of(
      "\xEF\xBB\xBF{\r\n// from the modem\r\n\"duration_s\": 1e2,\r\n\r\n"
      "\"outages_s\": [[90, 200], [10, 20.5], [5, 12], [7, 8], [30, 30], [150, 160]]}\r\n");
  std::vector<int64_t> edges;
  for (const Outage& outage : scenario.outages) edges.insert(edges.end(), {outage.from_ms, outage.to_ms});
  CHECK(edges == std::vector<int64_t>{5000, 20'500, 90'000, 100'000});
}

TEST_CASE("an outage log is found beside the scenario, and gives the duration unless the scenario does") {
  const test::Scratch scratch;
  const std::filesystem::path file = scratch.path() / "farm.json";
  rig::write_file(scratch.path() / "log.json", R"({"modem": "x", "duration_s": 500, "outages_s": [[100, 400]]})");
  CHECK(parse_scenario(R"({"outage_log": "log.json"})", file).duration_ms == 500'000);
  CHECK(parse_scenario(R"({"outage_log": "log.json", "duration_s": 300})", file).outages.at(0).to_ms == 300'000);
  CHECK_THROWS_AS(parse_scenario(R"({"outage_log": "absent.json"})", file), cli::Failure);
  CHECK_THROWS_AS(parse_scenario(R"({"outage_log": "."})", file), cli::Failure);
}

TEST_CASE("a bad scenario is refused by a message that names the cause") {
  const auto [json, words] = GENERATE(table<std::string, const char*>({
      {"", "farm.json: not JSON"},
      {"{\n\"devices\": 2,\n}", "line 3"},
      {"[[0, 60]]", "must hold one JSON object"},
      {std::string(100'000, '['), "nested more than"},
      {R"({"devices": 1, "devices": 2})", R"("devices" is given twice)"},
      {R"({"devices": "2"})", R"(devices must be a whole number from 1 to 50000, not "2")"},
      {R"({"devices": 1.5})", "devices must be a whole number"},
      {R"({"devices": null})", "not null"},
      {R"({"pace": "fast"})", "pace must be one of field, eager, none"},
      {R"({"link": {"rtt_ms": 5}})", R"(link."rtt_ms" is not a key; those that go there are round_trip_ms)"},
      {R"({"link": {"stalls": {"max_s": 5}}})", "link.stalls.every_s is missing"},
      {R"({"link": {"stalls": {"every_s": 60, "min_s": 9, "max_s": 5}}})", "max_s must be a number from 9"},
      {R"({"second_receiver": {"wrong_clock": {"every_s": 60}}})", "second_receiver.wrong_clock.offset_s is missing"},
      {R"({"outages_s": [[0, 1], [9, 5]]})", "outages_s[1] must be [from, to]"},
      {R"({"outages_s": [[1767225600, 1767229200]]})", "seconds from the start"},
      {R"({"device": {"lanes": [{}, {}]}})", "device.lanes[1].name must be different"},
      {R"({"device": {"flash_bytes": 8192}})", "the flash region is too small"},
      {R"({"device": {"wire": "plain-echo"}, "receiver": {}})", "receiver cannot go with a plain wire"},
      {R"({"device": {"program_bytes": 3}})", "geometry is not supported"},
      {R"({"devices": 50000, "duration_s": 1e8})", "readings; the limit is"},
      {R"({"devices": 20000})", "bytes of flash; the limit is"},
  }));
  const std::string refusal = refusal_of(json);
  INFO(refusal);
  CHECK(refusal.find(words) != std::string::npos);
}

}  // namespace
}  // namespace larder::sim
