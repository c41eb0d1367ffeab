// Lengths of time and counts, as an operator reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace larder::cli {

inline constexpr std::int64_t second_ms = 1000;
inline constexpr std::int64_t minute_ms = 60 * second_ms;
inline constexpr std::int64_t hour_ms = 60 * minute_ms;
inline constexpr std::int64_t day_ms = 24 * hour_ms;

// Such as "45 s", "90 min", "5 h" or "12 d": the largest unit of which there are at least two, rounded down.
std::string duration_text(std::int64_t ms);

// Such as "1 device" or "2 devices".
std::string count_text(std::int64_t count, std::string_view noun);

}  // namespace larder::cli
