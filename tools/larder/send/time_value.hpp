// Reads one JSON value as a time: a Unix time in any usual unit, or RFC 3339.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace date {
class time_zone;
}

namespace larder::cli {

// The zone of times that name none. With neither member, it is unknown.
struct TimeZone {
  const date::time_zone* rules = nullptr;
  std::optional<std::chrono::minutes> offset;
};

// A name from the system's tzdata, an offset such as +01:00, or empty for unknown. Throws Failure.
TimeZone find_time_zone(const std::string& name);

struct TimeValue {
  // From the surest to the least sure.
  enum class Kind {
    exact,
    at_clock_change,  // a local time that summer time repeats or skips; `unix_ms` is by the offset before the change
    without_zone,
    unreadable,  // or outside the years 2000 to 2109
  };

  enum class Unit { seconds, finer };

  Kind kind = Kind::unreadable;
  int64_t unix_ms = 0;         // 0 if there is not even a guess
  std::optional<Unit> unit{};  // if it was a number
};

// `json` is the text of one sound value. A fraction of a millisecond is dropped.
TimeValue read_time_value(std::string_view json, const TimeZone& zone);

}  // namespace larder::cli
