// What `larder coverage` prints. docs/operators/coverage.md lists the keys of the JSON.
#pragma once

#include "coverage/holes.hpp"

namespace larder::cli {

struct CoverageAnswer {
  server::UnixMs from = 0;
  server::UnixMs to = 0;                // never later than now
  std::vector<DeviceCoverage> devices;  // those with holes first, and then by name; each hole is cut to the period

  [[nodiscard]] std::int64_t devices_with_holes() const;
};

// Throws Failure for a period that has not begun.
CoverageAnswer answer_coverage(Snapshot& snapshot, const Selection& selection, server::UnixMs now);

std::string coverage_as_json(const CoverageAnswer& answer);
std::string coverage_as_text(const CoverageAnswer& answer, bool only_holes);

}  // namespace larder::cli
