// A time of day, and how well it is known.
#pragma once

#include <stdint.h>

namespace larder {

constexpr uint32_t synced_within_ms = 10000;

enum class TimeQuality : uint8_t { unknown, estimated, synced };

struct Time {
  int64_t unix_ms;  // meaningless if the quality is unknown
  TimeQuality quality;
};

}  // namespace larder
