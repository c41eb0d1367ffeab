#include "simulate/simulate.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "rig/files.hpp"
#include "simulate/fleet.hpp"
#include "simulate/result_text.hpp"
#include "simulate/scenario_source.hpp"

namespace larder::cli {
namespace {

std::string scenario_text(const std::string& name, uint64_t seed) {
  if (const std::optional<std::string> built_in = sim::built_in_scenario(name, seed)) return *built_in;
  std::error_code ignored;
  if (!std::filesystem::exists(name, ignored)) {
    throw Failure(EX_NOINPUT, fmt::format("{} is neither a file nor one of {}", name, sim::built_in_names()));
  }
  return sim::read_scenario_file(name);
}

sim::Result simulate_seed(const SimulateOptions& options, uint64_t seed) {
  sim::Scenario scenario = sim::parse_scenario(scenario_text(options.scenario, seed), options.scenario);
  if (!options.pace.empty()) scenario.pace = sim::pace_named(options.pace);
  if (!options.chart.empty() && scenario.outages.empty()) {
    throw Failure(EX_USAGE, "--chart draws the recovery from an outage in outages_s, and this scenario has none");
  }
  const sim::Design design = options.design == "no-queue"       ? sim::Design::no_queue
                             : options.design == "puback-queue" ? sim::Design::puback_queue
                                                                : sim::Design::larder;
  return sim::simulate(scenario, design, seed, options.trace ? stderr : nullptr);
}

void add_counts(sim::Counts& sum, const sim::Counts& one) {
  using sim::Counts;
  for (const auto count :
       {&Counts::taken,           &Counts::stored,    &Counts::lost,           &Counts::pending,
        &Counts::refused,         &Counts::too_large, &Counts::not_taken,      &Counts::spent_seqs,
        &Counts::wire_duplicates, &Counts::synced,    &Counts::estimated,      &Counts::received,
        &Counts::out_of_order,    &Counts::provable,  &Counts::proven,         &Counts::uncovered,
        &Counts::out_of_bound,    &Counts::caught_up, &Counts::over_size,      &Counts::over_rate,
        &Counts::stuck,           &Counts::damaged,   &Counts::failed_commits, &Counts::refusals_stored}) {
    sum.*count += one.*count;
  }
  for (const auto& [reason, count] : one.lost_by_reason) sum.lost_by_reason[reason] += count;
  sum.worst_synced_error_ms = std::max(sum.worst_synced_error_ms, one.worst_synced_error_ms);
  sum.worst_estimated_error_ms = std::max(sum.worst_estimated_error_ms, one.worst_estimated_error_ms);
}

// The slowest recovery, with the worst times after connecting of any.
void keep_worst(std::optional<sim::Recovery>& worst, sim::Recovery one) {
  if (!worst) worst = one;
  if (one.all_drained_ms > worst->all_drained_ms) std::swap(*worst, one);
  worst->newest_after_connecting_ms = std::max(worst->newest_after_connecting_ms, one.newest_after_connecting_ms);
  worst->drained_after_connecting_ms = std::max(worst->drained_after_connecting_ms, one.drained_after_connecting_ms);
}

// Counts are summed, and the first breach of each seed is kept.
sim::Result simulate_seeds(const SimulateOptions& options) {
  sim::Result sum;
  for (uint64_t seed = options.seed; seed - options.seed < options.runs; ++seed) {
    const sim::Result one = simulate_seed(options, seed);
    add_counts(sum.counts, one.counts);
    sum.traffic.uplink_bytes += one.traffic.uplink_bytes;
    sum.traffic.wasted_bytes += one.traffic.wasted_bytes;
    sum.traffic.connection_attempts += one.traffic.connection_attempts;
    if (one.recovery) keep_worst(sum.recovery, *one.recovery);
    if (one.breaches.count == 0) continue;
    sum.breaches.add(fmt::format("seed {}: {}", seed, one.breaches.first.front()));
    sum.breaches.count += one.breaches.count - 1;
  }
  return sum;
}

void write_chart(const std::string& file, const sim::Recovery& recovery) {
  try {
    rig::write_file(file, sim::recovery_as_svg(recovery));
  } catch (const std::system_error& error) {
    throw Failure(EX_CANTCREAT, error.what());
  }
}

}  // namespace

int run_simulate(const SimulateOptions& options) {
  if (options.print) {
    fmt::print("{}\n", scenario_text(options.scenario, options.seed));
    return EX_OK;
  }
  const sim::Result result = options.runs == 1 ? simulate_seed(options, options.seed) : simulate_seeds(options);
  const sim::Heading heading = {options.scenario, options.design, options.seed, options.runs};
  fmt::print("{}", options.json ? sim::result_as_json(heading, result) : sim::result_as_text(heading, result));
  if (!options.chart.empty() && result.recovery) write_chart(options.chart, *result.recovery);
  return heading.makes_promise() && result.breaches.count != 0 ? 1 : EX_OK;
}

}  // namespace larder::cli
