// A broker answers each subscription with the message that it has retained. Where two readings can have the same
// bytes, that old copy would pass for the echo of a new one. So nothing is sent until the copies have come.
#pragma once

#include "../pacing/timer.hpp"

namespace larder {
namespace detail {

class RetainedWait {
 public:
  // A topic that has never had a reading has no copy, so the wait has a limit.
  void start(uint8_t topics, uint32_t now_ms, uint32_t longest_ms) {
    copies_due_ = topics;
    timer_.start(now_ms, longest_ms);
  }

  void on_message() { copies_due_ = static_cast<uint8_t>(copies_due_ - (copies_due_ != 0 ? 1 : 0)); }

  // How long until the wait ends, or never_ms if there is none.
  uint32_t quiet_ms(uint32_t now_ms) const { return remaining_ms(now_ms) == 0 ? never_ms : remaining_ms(now_ms); }

  // 0 once the wait is over.
  uint32_t remaining_ms(uint32_t now_ms) const { return copies_due_ == 0 ? 0 : timer_.remaining_ms(now_ms); }

 private:
  Timer timer_;
  uint8_t copies_due_ = 0;
};

}  // namespace detail
}  // namespace larder
