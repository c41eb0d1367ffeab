// `larder redate`: dates stored readings again from their stamps, while the receiver goes on.
#pragma once

#include <string>
#include <vector>

namespace larder::cli {

struct RedateOptions {
  std::string db;
  std::vector<std::string> devices;  // all, if there are none
  // A source that was wrong, the period by its own clock, and by how much if that is known.
  std::string wrong;
  std::string from;
  std::string to;
  std::string ahead;
  std::string behind;
};

int run_redate(const RedateOptions& options);

}  // namespace larder::cli
