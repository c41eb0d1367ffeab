// Decides how much to send and when: additive increase while receipts come, a sharp decrease when they stop.
#pragma once

#include "../detail/bytes.hpp"
#include "pace.hpp"
#include "timer.hpp"

namespace larder {

// Live batches and backlog batches each have their own gap, so that neither waits for the other.
enum class Traffic : uint8_t { live, backlog };

// Plain data, so it can be kept through deep sleep. Every call takes the same `pace`.
class Pacer {
 public:
  explicit Pacer(const Pace& pace = field_pace()) : timeout_ms_(pace.first_timeout_ms), batch_(pace.start_batch) {}

  uint32_t batch_size() const { return detail::larger<uint32_t>(batch_, 1); }
  uint32_t timeout_ms() const { return timeout_ms_; }
  bool may_send(Traffic traffic, uint32_t now_ms) const { return wait_ms(traffic, now_ms) == 0; }
  uint32_t wait_ms(Traffic traffic, uint32_t now_ms) const {
    return gaps_[static_cast<size_t>(traffic)].remaining_ms(now_ms);
  }

  // The newest reading may go at once. The backlog waits its turn: a whole fleet may have just come back.
  void on_connect(const Pace& pace, uint32_t now_ms, uint32_t random) {
    gap(Traffic::live).stop();
    gap(Traffic::backlog).start(now_ms, start_gap_ms(pace, random));
  }

  // A batch of readings was receipted in time.
  void on_receipt(const Pace& pace, Traffic traffic, uint32_t now_ms, uint32_t round_trip_ms, uint32_t random) {
    measure(pace, round_trip_ms);
    const bool steady = streak_ + 1 >= streak_to_grow;
    if (steady) {
      batch_ = static_cast<uint8_t>(detail::smaller<uint32_t>(batch_size() + pace.batch_step, pace.max_batch));
    } else {
      ++streak_;
    }
    gap(traffic).start(now_ms, steady || traffic == Traffic::live ? pace.steady_gap_ms : start_gap_ms(pace, random));
  }

  // A batch of readings timed out, was refused, or went down with the connection.
  void shrink(const Pace& pace) {
    batch_ = batch_ > pace.fallback_batch ? pace.fallback_batch : static_cast<uint8_t>(batch_ / 2);
    streak_ = 0;
  }

  // Something timed out. The longer time-out stands until a receipt measures the round trip again.
  void be_patient(const Pace& pace) { timeout_ms_ = detail::smaller(2 * timeout_ms_, pace.max_timeout_ms); }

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

  Timer& gap(Traffic traffic) { return gaps_[static_cast<size_t>(traffic)]; }

  // TCP's estimator (RFC 6298), with half a round trip to spare so that a steady link's first hiccup is no time-out.
  void measure(const Pace& pace, uint32_t sample_ms) {
    if (smoothed_ms_ == 0) {
      smoothed_ms_ = sample_ms;
      deviation_ms_ = sample_ms / 2;
    }
    const uint32_t miss_ms = detail::larger(sample_ms, smoothed_ms_) - detail::smaller(sample_ms, smoothed_ms_);
    deviation_ms_ = (3 * deviation_ms_ + miss_ms) / 4;
    smoothed_ms_ = (7 * smoothed_ms_ + sample_ms) / 8;
    const uint32_t timeout_ms = smoothed_ms_ + detail::larger(4 * deviation_ms_, smoothed_ms_ / 2);
    timeout_ms_ = detail::smaller(detail::larger(timeout_ms, pace.min_timeout_ms), pace.max_timeout_ms);
  }

  Timer gaps_[2];
  uint32_t timeout_ms_;
  uint32_t smoothed_ms_ = 0;
  uint32_t deviation_ms_ = 0;
  uint8_t batch_;
  uint8_t streak_ = 0;
};

}  // namespace larder
