// `larder simulate`: a fleet in virtual time.
#pragma once

#include <cstdint>
#include <string>

namespace larder::cli {

struct SimulateOptions {
  std::string scenario;
  std::string design = "larder";
  std::string pace;  // empty for the scenario's
  std::string chart;
  uint64_t seed = 1;
  uint64_t runs = 1;
  bool json = false;
  bool print = false;
  bool trace = false;
};

// Returns 1 if Larder broke its promise. The baselines make none.
int run_simulate(const SimulateOptions& options);

}  // namespace larder::cli
