// `larder command`: repeats one command until its device reports the outcome.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/broker.hpp"

namespace larder::cli {

struct CommandOptions {
  BrokerOptions broker;
  std::string device;
  std::string prefix = "larder";
  std::string name;
  std::optional<std::string> args;
  std::optional<std::string> id;
  std::int64_t expires_in_s = 300;
  std::optional<std::int64_t> expires_at_ms;
  std::optional<std::int64_t> timeout_s;
};

// Returns the exit status. Throws Failure for options that make no command.
int run_command(const CommandOptions& options);

}  // namespace larder::cli
