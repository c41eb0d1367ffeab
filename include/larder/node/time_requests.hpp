// Asks the receiver for the time, a bounded number of times, and turns its answers into sync points.
#pragma once

#include "../clock/clock.hpp"
#include "../pacing/timer.hpp"

namespace larder {
namespace detail {

// Plain data, so it can be kept through deep sleep.
class TimeRequests {
 public:
  bool is_waiting() const { return id_ != 0 && !is_abandoned_; }
  bool has_given_up() const { return tries_ >= max_tries && !is_waiting(); }
  bool has_timed_out(uint32_t now_ms) const { return is_waiting() && timer_.is_due(now_ms); }
  uint32_t quiet_ms(uint32_t now_ms) const { return is_waiting() ? timer_.remaining_ms(now_ms) : never_ms; }
  uint32_t elapsed_ms(uint32_t now_ms) const { return timer_.elapsed_ms(now_ms); }

  // Brokers deliver old answers, so a token is good once, and only until its time-out.
  bool is_answered_by(uint32_t id, uint32_t now_ms) const { return id_ != 0 && id == id_ && !timer_.is_due(now_ms); }

  // A new connection, or a long wait, is worth one more try.
  void allow_another() {
    if (has_given_up()) tries_ = max_tries - 1;
  }

  void on_sent(uint32_t id, uint32_t now_ms, uint32_t timeout_ms) {
    ++tries_;
    id_ = id;
    is_abandoned_ = false;
    timer_.start(now_ms, timeout_ms);
  }

  void cancel() { id_ = 0; }

  // Asks no more and waits no longer, but an answer that is on its way still counts.
  void give_up() {
    is_abandoned_ = true;
    tries_ = max_tries;
  }

  // A node that has a host's clock to go by does not keep its readings waiting for a second try.
  void on_timeout(const Clock& clock) {
    cancel();
    if (clock.latest().is_unchecked()) tries_ = max_tries;
  }

  // `unix_ms` is from the answer to a request or to a batch. The receiver read its clock within the round trip.
  void learn(int64_t unix_ms, uint32_t round_trip_ms, Clock& clock) {
    const uint32_t error_ms = round_trip_ms / 2 + round_trip_ms / 16 + 2;  // the tick's tolerance, and rounding
    const Stamp before = clock.latest().stamp;
    const bool was_unchecked = clock.latest().is_unchecked();
    if (!clock.sync(unix_ms, error_ms, round_trip_ms / 2, TimeSource::receiver)) return;
    // An answer too slow to be of use counts as none.
    if ((was_unchecked || clock.latest().stamp != before) && error_ms < synced_within_ms) tries_ = 0;
  }

  bool is_wanted = false;  // though no reading needs it

 private:
  static constexpr uint8_t max_tries = 3;

  uint8_t tries_ = 0;
  bool is_abandoned_ = false;
  Timer timer_;
  uint32_t id_ = 0;
};

}  // namespace detail
}  // namespace larder
