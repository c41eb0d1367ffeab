// Decides when to try connecting again.
#pragma once

#include "../detail/bytes.hpp"
#include "pace.hpp"
#include "timer.hpp"

namespace larder {

// Plain data, so it can be kept through deep sleep. Every call takes the same `pace`.
class Backoff {
 public:
  bool may_connect(uint32_t now_ms) const { return timer_.is_due(now_ms); }
  uint32_t wait_ms(uint32_t now_ms) const { return timer_.remaining_ms(now_ms); }

  // An attempt failed, or a connection ended after `held_ms`. Two devices with one id evict each other after a backoff
  // at most, so only a connection that held for twice the longest backoff starts the count again.
  void on_failure(const Pace& pace, uint32_t now_ms, uint32_t held_ms, uint32_t random) {
    if (held_ms / 2 >= pace.max_reconnect_ms) reset();
    step_ms_ = detail::smaller(detail::larger(2 * step_ms_, pace.min_reconnect_ms), pace.max_reconnect_ms);
    timer_.start(now_ms, detail::between(step_ms_ - step_ms_ / 4, step_ms_ + step_ms_ / 4, random));
  }

  // The connection has proved itself in some other way.
  void reset() { step_ms_ = 0; }

 private:
  Timer timer_;
  uint32_t step_ms_ = 0;
};

}  // namespace larder
