// Spaces out the trials of a reading that keeps failing, so that they outlast a passing fault.
#pragma once

#include "../detail/bytes.hpp"
#include "pace.hpp"
#include "timer.hpp"

namespace larder {
namespace detail {

class TrialTimer {
 public:
  bool is_due(uint32_t now_ms) const { return timer_.is_due(now_ms); }
  uint32_t wait_ms(uint32_t now_ms) const { return timer_.remaining_ms(now_ms); }

  // The wait doubles with each strike, to about two minutes. For a size that has never passed it stays short at first,
  // since what stops that is less likely to be a passing fault. But the last waits have to outlast any limit on the
  // rate, or a broker could drop each trial only because it follows its control.
  void on_trial_failed(const Pace& pace, uint32_t now_ms, uint8_t strikes, bool has_size_passed) {
    const uint32_t wait = uint32_t{1000} << smaller<uint8_t>(strikes, 7);
    const uint32_t short_wait = larger<uint32_t>(strikes < 8 ? 4000 : 40000, 4 * pace.fallback_gap_ms);
    timer_.start(now_ms, has_size_passed ? wait : smaller(wait, short_wait));
  }

  void on_control_answered(uint32_t now_ms) { timer_.restart(now_ms); }

 private:
  Timer timer_;
};

}  // namespace detail
}  // namespace larder
