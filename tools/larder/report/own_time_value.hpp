// A reading that is stored whole still has its time among its values. A chart of that is a straight line.
#pragma once

#include <algorithm>
#include <cmath>
#include <larder/server/model.hpp>
#include <string_view>

#include "send/any_case.hpp"

namespace larder::cli {

// Of a top-level key. It holds a time even if that is wrong, or an uptime.
inline bool is_timestamp_key(std::string_view name) {
  return equals_in_any_case(name, "ts") || equals_in_any_case(name, "timestamp");
}

// Whether a number under any key is the reading's time `ts`, in seconds down to nanoseconds.
inline bool is_time_of_reading(double number, server::UnixMs ts) {
  constexpr double least_unix_s = 9e8;
  if (number < least_unix_s) return false;
  const auto units_ms = {1e3, 1.0, 1e-3, 1e-6};
  return std::any_of(units_ms.begin(), units_ms.end(),
                     [&](double unit_ms) { return std::abs(number * unit_ms - static_cast<double>(ts)) < 1000; });
}

}  // namespace larder::cli
