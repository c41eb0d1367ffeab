#include "send/time_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <larder/server/json_path.hpp>
#include <larder/server/json_scalars.hpp>
#include <larder/server/json_slices.hpp>

#include "send/any_case.hpp"

namespace larder::cli {
namespace {

bool sounds_like_time_key(std::string_view name, const TimeRules& rules) {
  const auto ends_in = [name](std::string_view end) {
    const std::string_view last = name.substr(name.size() - std::min(name.size(), end.size()));
    if (!equals_in_any_case(last, end)) return false;
    // A word of its own, as in received_at and receivedAt, but not in uptime or lat.
    const bool is_capital = last.front() >= 'A' && last.front() <= 'Z';
    return is_capital || name.size() == end.size() || name.find_last_of("_- ") == name.size() - end.size() - 1;
  };
  const auto words = {"at", "ts", "time", "timestamp", "date", "dateutc", "dt", "utc", "seen", "updated", "changed"};
  return std::any_of(words.begin(), words.end(), ends_in) || rules.may_be_time_key(name);
}

void collect_unnamed_times(std::string_view json, const std::string& path, const TimeRules& rules,
                           std::vector<UnnamedTime>& found) {
  server::detail::for_each_named_value(json, [&](std::string_view name, std::string_view value) {
    if (value.front() == '{' || value.front() == '[')
      return collect_unnamed_times(value, path + std::string(name) + '.', rules, found);
    if (!sounds_like_time_key(name, rules)) return;
    const TimeValue time = read_time_value(value, rules.zone);
    if (time.kind != TimeValue::Kind::unreadable) found.push_back({path + std::string(name), time.unix_ms});
  });
}

}  // namespace

std::vector<UnnamedTime> find_unnamed_times(std::string_view json, const TimeRules& rules) {
  std::vector<UnnamedTime> found;
  collect_unnamed_times(json, "", rules, found);
  return found;
}

const UnnamedTime* sign_of_age(const std::vector<UnnamedTime>& times, int64_t now_ms) {
  constexpr int64_t synced_within_ms = 10'000;
  const UnnamedTime* sign = nullptr;
  for (const UnnamedTime& time : times) {
    if (std::abs(time.unix_ms - now_ms) <= synced_within_ms) return nullptr;
    if (sign == nullptr && time.unix_ms < now_ms) sign = &time;
  }
  return sign;
}

}  // namespace larder::cli
