// `larder forget`: clears the retained messages of a retired device, or of one of its children. It does not touch the
// database.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/broker.hpp"

namespace larder::cli {

struct ForgetOptions {
  BrokerOptions broker;
  std::string device;
  std::string prefix = "larder";
  std::vector<std::string> lanes;  // for a broker that cannot list them
  bool no_retain = false;
  std::int64_t timeout_s = 30;
  std::optional<std::string> child{};
  bool ignore = false;
};

// Returns once the broker is seen to retain nothing of the device or child. Throws Failure otherwise.
void run_forget(const ForgetOptions& options);

}  // namespace larder::cli
