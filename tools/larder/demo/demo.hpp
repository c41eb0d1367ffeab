// `larder demo`: the real sender and receiver through a link that fails, then an audit of the database.
#pragma once

#include <string>

namespace larder::cli {

struct DemoOptions {
  std::string readings;  // JSON Lines; empty for generated soil readings
  std::string out = "larder-demo";
  std::string wire = "json";
};

// Returns the exit status: 0 only if every reading was stored once, as it was given.
int run_demo(const DemoOptions& options);

}  // namespace larder::cli
