// `larder expect`: an operator states that devices should exist, and how they report.
#pragma once

#include <larder/server/model.hpp>
#include <vector>

namespace larder::cli {

struct ExpectOptions {
  std::string db;
  std::vector<std::string> devices;
  std::string every{};
  bool on_events = false;
  bool clear = false;
};

// Returns a line for each device, which says what now holds. Throws Failure.
std::string run_expect(const ExpectOptions& options, server::UnixMs now);

}  // namespace larder::cli
