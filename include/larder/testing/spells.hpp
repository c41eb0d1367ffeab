// A fault that comes again and again: at random moments, for random lengths of time.
#pragma once

#include <cmath>

#include "dice.hpp"
#include "timeline.hpp"

namespace larder::testing {

struct SpellOptions {
  int64_t every_ms = 0;  // the mean time from the end of one to the start of the next; 0 for never
  int64_t min_ms = 0;    // lengths are spread evenly from here to max_ms
  int64_t max_ms = 0;
};

// Calls `start` at random moments, with a random length. These depend only on the seed, so two designs can be run
// through the same faults.
class Spells {
 public:
  using Start = std::function<void(int64_t length_ms)>;

  Spells(Timeline& timeline, const SpellOptions& options, uint64_t seed, Start start)
      : options_(options), dice_(seed), start_(std::move(start)), next_(timeline, [this] { begin(); }) {
    if (options_.every_ms > 0) next_.set_after(gap_ms());
  }

  // Stops the calls of `start`.
  void stop() { next_.cancel(); }

 private:
  int64_t gap_ms() { return 1 + std::llround(-std::log1p(-dice_.fraction()) * static_cast<double>(options_.every_ms)); }

  void begin() {
    const int64_t length_ms =
        options_.min_ms + std::llround(dice_.fraction() * static_cast<double>(options_.max_ms - options_.min_ms));
    next_.set_after(length_ms + gap_ms());
    start_(length_ms);
  }

  SpellOptions options_;
  Dice dice_;
  Start start_;
  Alarm next_;
};

}  // namespace larder::testing
