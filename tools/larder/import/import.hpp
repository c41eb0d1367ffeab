// `larder import`: stores the readings of a flash dump under their own stream, seqs and times.
#pragma once

#include <string>

namespace larder::cli {

struct ImportOptions {
  std::string image;
  std::string db;
  std::string device;
  std::string lane;
  bool crystal = false;
  bool create = false;
  std::string child_key{};
};

// Returns the exit status. Throws Failure.
int run_import(const ImportOptions& options);

}  // namespace larder::cli
