// The clock together with the board that drives it.
#pragma once

#include "../board.hpp"
#include "../clock/clock.hpp"

namespace larder {
namespace detail {

class Timebase {
 public:
  explicit Timebase(BoardPort board) : board_(board) {}

  Clock& clock() { return clock_; }
  const Clock& clock() const { return clock_; }

  // `claimed` is config.tick, and the rest is as for Clock::start().
  void start(TickQuality claimed, bool tick_ran_on, Stamp top_stamp) {
    const TickFacts tick = board_.ops->tick_facts != nullptr
                               ? board_.ops->tick_facts(board_.board, claimed)
                               : TickFacts{settle_tick(claimed, rc_tick(), TickQuality{0, 0}), 0};
    clock_.start(tick.quality, tick_ms(), tick_ran_on, top_stamp, tick.id);
  }

  // Reads the board's tick, and returns the new now_ms().
  uint32_t advance() { return static_cast<uint32_t>(clock_.advance(tick_ms())); }

  // For timers. It is the time of the last advance().
  uint32_t now_ms() const { return clock_.now_ms(); }

  uint32_t entropy() const { return board_.ops->entropy(board_.board); }

  uint64_t entropy64() const {
    const uint64_t high = entropy();
    return high << 32 | entropy();
  }

 private:
  uint32_t tick_ms() const { return board_.ops->tick_ms(board_.board); }

  BoardPort board_;
  Clock clock_{};
};

}  // namespace detail
}  // namespace larder
