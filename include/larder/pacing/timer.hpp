// A span of ticks that stays right when the 32-bit tick wraps, and a way to spread a fleet's waits.
#pragma once

#include <stdint.h>

namespace larder {

class Timer {
 public:
  void start(uint32_t now_ms, uint32_t length_ms) {
    start_ms_ = now_ms;
    length_ms_ = length_ms;
  }

  void restart(uint32_t now_ms) { start_ms_ = now_ms; }
  void stop() { length_ms_ = 0; }

  // A timer that was never started is due. So is one that is long past, but for its own length every 49.7 days.
  bool is_due(uint32_t now_ms) const { return elapsed_ms(now_ms) >= length_ms_; }
  uint32_t elapsed_ms(uint32_t now_ms) const { return now_ms - start_ms_; }
  uint32_t remaining_ms(uint32_t now_ms) const { return is_due(now_ms) ? 0 : length_ms_ - elapsed_ms(now_ms); }

 private:
  uint32_t start_ms_ = 0;
  uint32_t length_ms_ = 0;
};

namespace detail {

constexpr uint32_t never_ms = 0xFFFFFFFF;

[[gnu::noinline]] inline uint32_t between(uint32_t low, uint32_t high, uint32_t random) {
  return high > low ? low + random % (high - low) : low;
}

}  // namespace detail
}  // namespace larder
