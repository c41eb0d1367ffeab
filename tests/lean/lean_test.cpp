// A node that is built with LARDER_LEAN keeps the same promise. `tools/soak lean` runs many more seeds.
#include <nlohmann/json.hpp>

#include "device/bench.hpp"
#include "sim/runs.hpp"

namespace larder::sim {
namespace {

// The scenario of that seed, without the lanes that a lean node cannot have.
Scenario one_lane_scenario(uint64_t seed) {
  nlohmann::json json = nlohmann::json::parse(random_scenario(seed));
  json["device"]["lanes"] = nlohmann::json::array({json["device"]["lanes"][0]});
  return scenario_of(json.dump());
}

Counts run_lean_seeds(uint64_t last) {
  Counts total;
  for (uint64_t seed = 1; seed <= last; ++seed) {
    const Result result = simulate(one_lane_scenario(seed), Design::larder, seed);
    INFO(result_as_text({"random", "larder", seed, 1}, result));
    CHECK(result.breaches.count == 0);
    total.stored += result.counts.stored;
    total.spent_seqs += result.counts.spent_seqs;
    total.proven += result.counts.proven;
    total.over_size += result.counts.over_size;
  }
  return total;
}

TEST_CASE("the promise holds for random seeds 1 to 60") {
  const Counts total = run_lean_seeds(60);
  CHECK(total.spent_seqs > 0);
  CHECK(total.proven > 0);
  CHECK(total.over_size > 0);
}

TEST_CASE("the promise holds for random seeds 1 to 10000", "[.soak]") { CHECK(run_lean_seeds(10'000).stored > 0); }

TEST_CASE("a backlog of structs takes a few bytes each on the compact wire, though they are not packed on flash") {
  const auto bytes_up = [](const char* wire) {
    const nlohmann::json json = {{"duration_s", 864'000}, {"outages_s", {{0, 864'000}}}, {"device", {{"wire", wire}}}};
    const Result result = kept(scenario_of(json.dump()));
    REQUIRE(result.counts.stored == 2880);
    return result.traffic.uplink_bytes / result.counts.stored;
  };
  CHECK(bytes_up("json") > 100);
  CHECK(bytes_up("compact") < 12);
}

TEST_CASE("a region that has a lane which a lean node could not send is refused, and left as it is") {
  device_bench::Bench<> bench;
  bench.main.name = "diagnostics";
  bench.boot();
  bench.take();
  const std::vector<uint8_t> before = bench.memory;
  Node<> node(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
  CHECK(node.begin(bench.config) == Status::not_in_lean_build);
  CHECK((bench.memory == before));
}

}  // namespace
}  // namespace larder::sim
