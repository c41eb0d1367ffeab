// Turns the board's 32-bit tick into stamps that only ever rise, and opens an epoch whenever the tick may have stopped.
#pragma once

#include "../detail/bytes.hpp"
#include "stamp.hpp"

namespace larder {
namespace detail {

class Stamper {
 public:
  Stamp now() const { return now_; }
  Stamp epoch_start() const { return epoch_start_; }     // 0 if the epoch began in an earlier run
  uint32_t tick_offset() const { return tick_offset_; }  // a stamp's low 32 bits, less the tick

  // The stamp of a tick that has passed. 0, which is "no time", if it is not of this epoch: the tick may have stopped
  // since, and nothing says for how long.
  Stamp at(uint32_t tick_ms) const { return before_now(static_cast<uint32_t>(now_) - tick_offset_ - tick_ms); }

  Stamp before_now(uint32_t age_ms) const {
    return age_ms >> 31 == 0 && age_ms <= now_ - larger(epoch_start_, start_of_epoch(now_)) ? now_ - age_ms : 0;
  }

  // Goes on from the last run. The application may still hold stamps from before a format, so none is used again.
  void resume(Stamp last_seen, uint32_t its_tick_offset) {
    now_ = larger(now_, last_seen);
    tick_offset_ = its_tick_offset;
    epoch_start_ = least_step_ms_ = 0;
  }

  // A tick that goes back has been reset.
  void advance(uint32_t tick_ms) {
    const uint32_t elapsed_ms = tick_ms + tick_offset_ - static_cast<uint32_t>(now_);
    const bool ran_on = elapsed_ms >> 31 == 0 && elapsed_ms >= least_step_ms_;
    least_step_ms_ = 0;
    if (ran_on) {
      now_ += elapsed_ms;
    } else {
      open_epoch(tick_ms);
    }
  }

  // The next advance() opens an epoch unless it finds half of this.
  void expect_sleep(uint32_t sleep_s) { least_step_ms_ = smaller<uint32_t>(sleep_s, 2000000) * 500; }
  uint32_t expected_sleep_ms() const { return 2 * least_step_ms_; }

  void open_epoch(uint32_t tick_ms) {
    now_ += one_epoch + 1;
    epoch_start_ = now_;
    tick_offset_ = static_cast<uint32_t>(now_) - tick_ms;
  }

 private:
  Stamp now_ = 0;
  Stamp epoch_start_ = 0;
  uint32_t tick_offset_ = 0;
  uint32_t least_step_ms_ = 0;
};

}  // namespace detail
}  // namespace larder
