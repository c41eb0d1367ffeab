// Which feeds the receiver publishes.
#pragma once

#include <optional>
#include <string>

namespace larder::cli {

struct RepublishOptions {
  bool is_on = false;
  std::optional<std::string> topic{};  // a template
  std::string format = "flat";         // or "values" or "influx"
  std::optional<std::string> after{};  // a cursor to replay from
};

struct FeedOptions {
  bool no_latest = false;
  bool no_retain = false;
  RepublishOptions republish{};
};

}  // namespace larder::cli
