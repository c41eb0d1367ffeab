// A result as people and programs read it.
#pragma once

#include <larder/testing/sim/result.hpp>

namespace larder::sim {

// What was run.
struct Heading {
  std::string scenario;
  std::string design;
  uint64_t seed;
  uint64_t runs;

  [[nodiscard]] bool makes_promise() const { return design == "larder"; }  // the baselines make none
};

std::string result_as_text(const Heading& heading, const Result& result);
std::string result_as_json(const Heading& heading, const Result& result);
std::string recovery_as_svg(const Recovery& recovery);

}  // namespace larder::sim
