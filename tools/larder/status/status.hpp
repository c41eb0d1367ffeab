// `larder status`: how every device in a database stands.
#pragma once

#include <string>
#include <vector>

namespace larder::cli {

struct StatusOptions {
  std::string db;
  std::vector<std::string> devices;
  std::string stale_after;
  bool all = false;
  bool json = false;
  bool check = false;
};

int run_status(const StatusOptions& options);

}  // namespace larder::cli
