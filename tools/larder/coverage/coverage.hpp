// `larder coverage`: whether a period is complete.
#pragma once

#include "export/selection.hpp"

namespace larder::cli {

struct CoverageOptions {
  std::string db;
  SelectionOptions selection;
  bool json = false;
  bool check = false;
};

int run_coverage(const CoverageOptions& options);

}  // namespace larder::cli
