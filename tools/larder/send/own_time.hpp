// Finds the time that a reading gives for itself, and says how sure it is.
// docs/operators/send-input.md lists the cases.
#pragma once

#include <vector>

#include "send/time_value.hpp"

namespace larder::cli {

// What --time-key and --time-zone say.
struct TimeRules {
  std::string key;  // empty for ts, time and timestamp in any letter case; "none" for no key at all
  TimeZone zone;

  [[nodiscard]] bool ignores_own_times() const { return key == "none"; }
  [[nodiscard]] bool is_time_key(std::string_view name) const;
  // No key was chosen, and this is one that some producers date their lines by.
  [[nodiscard]] bool may_be_time_key(std::string_view name) const;
};

struct JsonMember {
  std::string name;
  std::string_view value;
};

struct OwnTime {
  std::optional<int64_t> unix_ms;  // empty if the reading is to be dated by when it is read
  std::string_view doubt;          // why its time is only a guess, and which option helps; empty if it is sure
  std::optional<TimeValue::Unit> bare_number{};  // if nothing but a number's size shows that it is a time
};

// `times` are the members that have a time key. Where `trusts_readable` is set, a value that is no time beside one that
// is raises no doubt.
OwnTime find_own_time(const std::vector<JsonMember>& times, const TimeRules& rules, bool trusts_readable);

}  // namespace larder::cli
