#include "send/own_time.hpp"

#include <algorithm>

#include "send/any_case.hpp"

namespace larder::cli {
namespace {

// One key may give whole seconds where another gives milliseconds.
constexpr int64_t times_agree_within_ms = 1000;

constexpr int64_t year_2001_ms = 978'307'200'000;

constexpr std::string_view clock_was_never_set =
    "its time is in the year 2000, where a clock that was never set begins. Such lines are flagged estimated. Give "
    "--time-key none to date them when read";
constexpr std::string_view time_key_is_absent =
    "it lacks the key that --time-key names. Such lines are dated when read, and flagged estimated";
constexpr std::string_view time_keys_differ =
    "its time keys do not give the same time. Such lines are flagged estimated. Give --time-key KEY to choose one";

std::string_view doubt_about_time(TimeValue::Kind kind) {
  switch (kind) {
    case TimeValue::Kind::exact:
      return "";
    case TimeValue::Kind::at_clock_change:
      return "summer time repeats or skips that hour in the --time-zone. Such lines are flagged estimated, and may be "
             "an hour out";
    case TimeValue::Kind::without_zone:
      return "its time has no zone. Such lines are dated when read, and flagged estimated. Give --time-zone ZONE, such "
             "as Europe/Berlin or UTC, to use their own times";
    default:
      return "its time is neither a Unix time from 2000 to 2109 nor RFC 3339. Such lines are dated when read, and "
             "flagged estimated. Give --time-key KEY if another key has the time, or --time-key none if none has";
  }
}

}  // namespace

bool TimeRules::is_time_key(std::string_view name) const {
  if (!key.empty()) return name == key && !ignores_own_times();
  return equals_in_any_case(name, "ts") || equals_in_any_case(name, "time") || equals_in_any_case(name, "timestamp");
}

bool TimeRules::may_be_time_key(std::string_view name) const {
  const auto names = {"@timestamp", "datetime", "date_time", "date", "tst", "t", "epoch", "created_at", "utc"};
  return key.empty() &&
         std::any_of(names.begin(), names.end(), [name](const char* one) { return equals_in_any_case(name, one); });
}

OwnTime find_own_time(const std::vector<JsonMember>& times, const TimeRules& rules, bool trusts_readable) {
  if (times.empty()) return {std::nullopt, rules.key.empty() || rules.ignores_own_times() ? "" : time_key_is_absent};

  std::vector<TimeValue> values;
  for (const JsonMember& member : times) {
    if (member.value != "null") values.push_back(read_time_value(member.value, rules.zone));
  }
  // The surest first. Of two that are as sure, whole seconds may be the other one cut short.
  std::sort(values.begin(), values.end(), [](const TimeValue& a, const TimeValue& b) {
    return a.kind != b.kind ? a.kind < b.kind : a.unix_ms > b.unix_ms;
  });
  const TimeValue best = values.empty() ? TimeValue() : values.front();
  if (best.unix_ms == 0) return {std::nullopt, doubt_about_time(best.kind)};

  OwnTime own{best.unix_ms, doubt_about_time(best.kind)};
  if (best.unix_ms < year_2001_ms && own.doubt.empty()) own.doubt = clock_was_never_set;
  if (rules.key.empty()) own.bare_number = best.unit;
  for (const TimeValue& other : values) {
    const bool is_exact = other.kind == TimeValue::Kind::exact;
    if (is_exact && !other.unit) own.bare_number.reset();
    if (is_exact && best.unix_ms - other.unix_ms > times_agree_within_ms) return {std::nullopt, time_keys_differ};
    if (!is_exact && !trusts_readable && own.doubt.empty()) own.doubt = time_keys_differ;
  }
  return own;
}

}  // namespace larder::cli
