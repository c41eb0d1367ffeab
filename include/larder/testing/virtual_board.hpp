// A board for tests: a tick that follows a true time which the test moves, and entropy from a seed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

namespace larder::testing {

class VirtualBoard {
 public:
  explicit VirtualBoard(uint64_t seed = 1, int64_t unix_ms = 1767225600000) : random_(seed), unix_ms_(unix_ms) {}

  [[nodiscard]] uint32_t tick_ms() const { return static_cast<uint32_t>(tick_ns_ / 1000000); }
  uint32_t entropy() { return static_cast<uint32_t>(random_()); }

  // Returns the true time, which the device cannot see.
  [[nodiscard]] int64_t unix_ms() const { return unix_ms_; }

  // Moves the true time forward by `ms`, and the tick with it.
  void advance(int64_t ms) {
    unix_ms_ += ms;
    const int64_t missed_ms = std::min(ms, stopped_ms_);
    stopped_ms_ -= missed_ms;
    tick_ns_ += static_cast<uint64_t>(ms - missed_ms) * static_cast<uint64_t>(1000000 + drift_ppm_);
  }

  // The tick stands still for the next `ms` of true time, as some do in a light sleep. 0 starts it again.
  void stop_tick(int64_t ms) { stopped_ms_ = ms; }

  // From now on the tick runs this much fast, or slow if negative.
  void set_drift_ppm(int32_t ppm) { drift_ppm_ = ppm; }

  // Sets the tick. Pass 0 for a power cut, or a value near 2^32 to make it wrap soon.
  void set_tick_ms(uint32_t ms) { tick_ns_ = uint64_t{ms} * 1000000; }

 private:
  std::mt19937_64 random_;
  int64_t unix_ms_;
  uint64_t tick_ns_ = 0;
  int64_t stopped_ms_ = 0;
  int32_t drift_ppm_ = 0;
};

}  // namespace larder::testing
