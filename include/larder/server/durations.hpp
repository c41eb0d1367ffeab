// Lengths of time, and how an operator reads them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace larder::server {

inline constexpr std::int64_t second_ms = 1000;
inline constexpr std::int64_t minute_ms = 60 * second_ms;
inline constexpr std::int64_t hour_ms = 60 * minute_ms;
inline constexpr std::int64_t day_ms = 24 * hour_ms;
inline constexpr std::int64_t week_ms = 7 * day_ms;

// Such as "45 s", "90 min", "5 h" or "12 d": the largest unit of which there are at least two, rounded down.
inline std::string duration_text(std::int64_t ms) {
  if (ms >= 2 * day_ms) return std::to_string(ms / day_ms) + " d";
  if (ms >= 2 * hour_ms) return std::to_string(ms / hour_ms) + " h";
  if (ms >= 2 * minute_ms) return std::to_string(ms / minute_ms) + " min";
  return std::to_string(std::max<std::int64_t>(ms, 0) / second_ms) + " s";
}

}  // namespace larder::server
