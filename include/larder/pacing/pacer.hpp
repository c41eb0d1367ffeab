// Decides how much to send and when: additive increase while receipts come, a sharp decrease when they stop.
#pragma once

#include "../detail/bytes.hpp"
#include "pace.hpp"
#include "timer.hpp"
#include "traffic.hpp"

namespace larder {

// Plain data, so it can be kept through deep sleep. Every call takes the same `pace`.
class Pacer {
 public:
  explicit Pacer(const Pace& pace = field_pace()) : timeout_ms_(pace.first_timeout_ms), batch_(pace.start_batch) {}

  uint32_t batch_size() const { return detail::larger<uint32_t>(batch_, 1); }
  uint32_t window() const { return window_; }  // backlog batches in flight
  uint32_t timeout_ms() const { return timeout_ms_; }
  uint32_t overdue_ms() const { return smoothed_ms_ == 0 ? timeout_ms_ : 2 * smoothed_ms_ + 4 * deviation_ms_; }
  bool may_send(Traffic traffic, uint32_t now_ms) const { return wait_ms(traffic, now_ms) == 0; }
  uint32_t wait_ms(Traffic traffic, uint32_t now_ms) const {
    return traffic == Traffic::urgent ? 0 : gaps_[traffic == Traffic::backlog ? 1 : 0].remaining_ms(now_ms);
  }

  // What the time-out is when it has not been backed off.
  uint32_t usual_timeout_ms(const Pace& pace) const {
    return smoothed_ms_ == 0 ? pace.first_timeout_ms : measured_timeout_ms(pace);
  }

  // The newest reading may go at once. The backlog waits its turn: a whole fleet may have just come back.
  void on_connect(const Pace& pace, uint32_t now_ms, uint32_t random) {
    gap(Traffic::live).stop();
    gap(Traffic::backlog).start(now_ms, start_gap_ms(pace, random));
  }

  // A batch of readings was receipted in time.
  void on_receipt(const Pace& pace, Traffic traffic, uint32_t now_ms, uint32_t sample_ms, uint32_t random) {
    measure(pace, sample_ms);
    const bool steady = streak_ + 1 >= streak_to_grow;
    if (steady) {
      batch_ = static_cast<uint8_t>(detail::smaller<uint32_t>(batch_size() + pace.batch_step, pace.max_batch));
      if (traffic == Traffic::backlog) widen(pace);
    } else {
      ++streak_;
    }
    if (traffic == Traffic::urgent) return;
    gap(traffic).start(now_ms, steady || traffic != Traffic::backlog ? pace.steady_gap_ms : start_gap_ms(pace, random));
  }

  // A batch of readings timed out, was refused, or went down with the connection.
  void shrink(const Pace& pace) {
    has_failed_ = true;
    batch_before_shrink_ = batch_;
    window_ = static_cast<uint8_t>((window_ + 1) / 2);
    batch_ = batch_ > pace.fallback_batch ? pace.fallback_batch : static_cast<uint8_t>(batch_ / 2);
    streak_ = 0;
  }

  // Something timed out. The longer time-out stands until a receipt measures the round trip again.
  void back_off(const Pace& pace) { timeout_ms_ = detail::smaller(2 * timeout_ms_, pace.max_timeout_ms); }

  // The last time-out turns out to have been a message that the broker dropped, so the link is not slow. If the broker
  // counts messages, smaller batches would not help either. `sample_ms` is the round trip of the answer that showed it.
  void on_dropped(const Pace& pace, uint32_t now_ms, uint32_t sample_ms, bool for_its_readings) {
    timeout_ms_ = detail::smaller(detail::larger(usual_timeout_ms(pace), 2 * sample_ms), pace.max_timeout_ms);
    if (!for_its_readings) batch_ = detail::larger(batch_, batch_before_shrink_);
    for (Timer& timer : gaps_) timer.start(now_ms, detail::larger(timer.remaining_ms(now_ms), pace.steady_gap_ms));
  }

  // The client has room for no more than this many batches.
  void limit_window(uint32_t batches) {
    window_ = static_cast<uint8_t>(detail::larger<uint32_t>(detail::smaller(window(), batches), 1));
    window_credit_ = 0;
    has_failed_ = true;
  }

  void pause(const Pace& pace, uint32_t now_ms, uint32_t random) {
    const uint32_t quarter_ms = pace.fallback_gap_ms / 4;
    gap(Traffic::live).start(now_ms, detail::between(3 * quarter_ms, 5 * quarter_ms, random));
    gap(Traffic::backlog) = gap(Traffic::live);
  }

 private:
  static constexpr int streak_to_grow = 3;

  static uint32_t start_gap_ms(const Pace& pace, uint32_t random) {
    return detail::between(pace.start_gap_min_ms, pace.start_gap_max_ms, random);
  }

  Timer& gap(Traffic traffic) { return gaps_[traffic == Traffic::backlog ? 1 : 0]; }

  // As in TCP: by one batch for each receipt until something has failed, and then for each window's worth of them.
  void widen(const Pace& pace) {
    if (window_ >= pace.max_window || (has_failed_ && ++window_credit_ < window_)) return;
    ++window_;
    window_credit_ = 0;
  }

  // TCP's estimator (RFC 6298), with half a round trip to spare so that a steady link's first hiccup is no time-out.
  void measure(const Pace& pace, uint32_t sample_ms) {
    if (smoothed_ms_ == 0) {
      smoothed_ms_ = sample_ms;
      deviation_ms_ = sample_ms / 2;
    }
    const uint32_t miss_ms = detail::larger(sample_ms, smoothed_ms_) - detail::smaller(sample_ms, smoothed_ms_);
    deviation_ms_ = (3 * deviation_ms_ + miss_ms) / 4;
    smoothed_ms_ = (7 * smoothed_ms_ + sample_ms) / 8;
    timeout_ms_ = measured_timeout_ms(pace);
  }

  uint32_t measured_timeout_ms(const Pace& pace) const {
    const uint32_t wanted_ms = smoothed_ms_ + detail::larger(4 * deviation_ms_, smoothed_ms_ / 2);
    return detail::smaller(detail::larger(wanted_ms, pace.min_timeout_ms), pace.max_timeout_ms);
  }

  Timer gaps_[2];  // live and backlog
  uint32_t timeout_ms_;
  uint32_t smoothed_ms_ = 0;
  uint32_t deviation_ms_ = 0;
  uint8_t batch_;
  uint8_t batch_before_shrink_ = 0;
  uint8_t streak_ = 0;
  uint8_t window_ = 1;
  uint8_t window_credit_ = 0;
  bool has_failed_ = false;
};

}  // namespace larder
