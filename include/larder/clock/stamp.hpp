// When a reading was taken, as the device knew it then.
//
//   | epoch (22 bits) | milliseconds (42 bits) |
//
// In epoch 0 the milliseconds are Unix time, and 0 is "no time". In any other they count the device's ticks. A new
// epoch opens whenever the tick may have stopped, and counts on from where the last one was last seen, so stamps only
// ever rise and the time that is missing lies between the epochs.
#pragma once

#include <stdint.h>

namespace larder {

using Stamp = uint64_t;

namespace detail {

constexpr int stamp_ms_bits = 42;
constexpr Stamp one_epoch = Stamp{1} << stamp_ms_bits;

constexpr uint32_t epoch_of(Stamp stamp) { return static_cast<uint32_t>(stamp >> stamp_ms_bits); }
constexpr int64_t ms_of(Stamp stamp) { return static_cast<int64_t>(stamp & (one_epoch - 1)); }
constexpr Stamp start_of_epoch(Stamp stamp) { return stamp & ~(one_epoch - 1); }

}  // namespace detail

// For a caller that knows the time. One before 1970 or after 2109 becomes "no time".
constexpr Stamp at_unix_ms(int64_t unix_ms) {
  return static_cast<Stamp>(unix_ms) < detail::one_epoch ? static_cast<Stamp>(unix_ms) : 0;
}

}  // namespace larder
