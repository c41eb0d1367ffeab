// `larder copy`: writes all that one database knows of a fleet into an empty one, in one transaction.
#pragma once

#include <string>

namespace larder::cli {

struct CopyOptions {
  std::string from;
  std::string to;
};

// Throws Failure.
void run_copy(const CopyOptions& options);

}  // namespace larder::cli
