// `larder inspect`: shows the journals in a flash dump, or writes out their readings. It never writes to the dump.
#pragma once

#include <string>

namespace larder::cli {

struct InspectOptions {
  std::string image;
  std::string lane;
  bool jsonl = false;
  bool all = false;
  bool crystal = false;
};

// Returns the exit status. Throws Failure.
int run_inspect(const InspectOptions& options);

}  // namespace larder::cli
