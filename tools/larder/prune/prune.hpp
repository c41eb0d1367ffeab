// `larder prune`: deletes the readings that are older than a time, or all of some devices.
#pragma once

#include <string>
#include <vector>

namespace larder::cli {

struct PruneOptions {
  std::string db;
  std::string before;
  bool dry_run = false;
  bool force = false;
  std::vector<std::string> devices{};  // in place of `before`
};

// Throws Failure. What it had deleted by then stays deleted, and is counted as pruned.
int run_prune(const PruneOptions& options);

}  // namespace larder::cli
