// Short ways to run a scenario in a test.
#pragma once

#include "simulate/fleet.hpp"
#include "simulate/result_text.hpp"
#include "simulate/scenario_source.hpp"
#include "support/catch.hpp"

namespace larder::sim {

inline Scenario scenario_of(const std::string& json) { return parse_scenario(json, "farm.json"); }
inline Scenario scenario_named(const char* name) { return scenario_of(built_in_scenario(name, 1).value()); }

// Runs Larder, and requires that it keeps the promise.
inline Result kept(const Scenario& scenario, uint64_t seed = 1) {
  Result result = simulate(scenario, Design::larder, seed);
  INFO(result_as_text({"", "larder", seed, 1}, result));
  REQUIRE(result.breaches.count == 0);
  REQUIRE(result.counts.taken == result.counts.stored + result.counts.lost);
  return result;
}

inline double percent_of_taken(int64_t part, const Result& result) {
  return 100 * static_cast<double>(part) / static_cast<double>(result.counts.taken);
}

}  // namespace larder::sim
