// Looks for times at any depth of a reading, under keys that sound like one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "send/own_time.hpp"

namespace larder::cli {

struct UnnamedTime {
  std::string path;
  int64_t unix_ms = 0;  // 0 if it has no zone
};

// The times under keys such as last_seen and received_at. `json` must be sound.
std::vector<UnnamedTime> find_unnamed_times(std::string_view json, const TimeRules& rules);

// The first that shows a reading to be older than `now_ms`. Null if there is none, or if one of them says "now".
const UnnamedTime* sign_of_age(const std::vector<UnnamedTime>& times, int64_t now_ms);

}  // namespace larder::cli
