// Decides how much to send and when. It never asks why a message vanished: it has a budget of bytes for a message and a
// gap between messages, which follow what passes, and beside them the steps and pauses of a Pace.
#pragma once

#include "aimd.hpp"
#include "pace.hpp"
#include "timer.hpp"
#include "traffic.hpp"

namespace larder {

// Plain data, so it can be kept through deep sleep. Every call takes the same `pace`.
class Pacer {
 public:
  // The most bytes for a message, or 0 for no limit.
  uint32_t budget() const { return size_.limit() == Aimd::most ? 0 : size_.limit() / load_of_byte; }

  bool can_shrink(Departure message) const { return size_.can_lessen(message.size * load_of_byte); }

  // The most readings for a batch, on a wire that has `density` of them in the room of one in JSON.
  uint32_t batch_size(const Pace& pace, uint8_t density = 1) const {
    const uint32_t paced = detail::smaller<uint32_t>(pace.start_batch + grown_, pace.max_batch) * density;
    return detail::larger<uint32_t>(detail::smaller<uint32_t>(paced, cap_ != 0 ? cap_ : 255), 1);
  }

  uint32_t window() const { return widened_ + 1U; }  // backlog batches in flight
  uint32_t timeout_ms(const Pace& pace) const { return detail::larger(usual_timeout_ms(pace), backed_off_ms_); }

  // TCP's (RFC 6298), with half a round trip to spare so that a steady link's first hiccup is no time-out.
  uint32_t usual_timeout_ms(const Pace& pace) const {
    if (smoothed_ms_ == 0) return pace.first_timeout_ms;
    return detail::larger(smoothed_ms_ + detail::larger(4 * deviation_ms_, smoothed_ms_ / 2), pace.min_timeout_ms);
  }

  // How long until a message of any kind may go, and until the pause of one kind of batch ends.
  uint32_t gap_ms(uint32_t now_ms) const {
    const uint32_t gap = rate_scale / rate_.limit() - gap_offset_ms + held_ms_;
    return gap - detail::smaller(gap, now_ms - last_message_ms_);
  }
  uint32_t pause_ms(Traffic traffic, uint32_t now_ms) const {
    return pauses_[static_cast<size_t>(traffic)].remaining_ms(now_ms);
  }

  // The newest reading may go at once. The backlog waits its turn: a whole fleet may have just come back.
  void on_connect(const Pace& pace, uint32_t now_ms, uint32_t random) {
    last_passed_ms_ = now_ms - longest;
    if (now_ms - last_message_ms_ >= held_ms_) last_message_ms_ = last_passed_ms_;
    pause(Traffic::live).stop();
    pause(Traffic::backlog).start(now_ms, start_pause_ms(pace, random));
  }

  // For every message, whether or not it has an answer. A stated `max_per_minute` is kept by a tick that is 9% fast.
  Departure on_message(uint32_t size, uint32_t now_ms, uint16_t max_per_minute = 0) {
    const uint32_t gap = detail::smaller(now_ms - last_message_ms_, uint32_t{longest});
    last_message_ms_ = now_ms;
    held_ms_ = static_cast<uint16_t>(max_per_minute == 0 ? 0 : (longest - 1) / max_per_minute + 1);
    return Departure{static_cast<uint16_t>(detail::smaller(size, Aimd::most / load_of_byte)),
                     static_cast<uint16_t>(gap)};
  }

  // The times that follow will leave out this sleep.
  void on_uncounted_sleep(uint32_t sleep_ms) {
    held_ms_ = static_cast<uint16_t>(held_ms_ - detail::smaller<uint32_t>(held_ms_, sleep_ms));
  }

  uint32_t last_message_ms() const { return last_message_ms_; }

  void on_probe_answered(uint32_t sent_ms) { last_passed_ms_ = sent_ms; }

  // A batch was answered in time.
  [[gnu::noinline]] void on_receipt(const Pace& pace, Traffic traffic, Departure message, uint32_t sent_ms,
                                    uint32_t now_ms) {
    measure(now_ms - sent_ms);
    size_.on_passed(message.size * load_of_byte);
    // A broker does not count what it has dropped, so only the gap since the last message that passed is proven.
    rate_.on_passed(rate_of(detail::smaller(sent_ms - last_passed_ms_, uint32_t{longest})));
    last_passed_ms_ = sent_ms;
    cap_ = static_cast<uint8_t>(cap_ < 128 ? 2 * cap_ : 0);
    misses_ = 0;
    if (!is_steady()) ++streak_;
    if (is_steady() && pace.start_batch + grown_ < pace.max_batch)
      grown_ = static_cast<uint8_t>(grown_ + pace.batch_step);
    if (is_steady() && traffic == Traffic::backlog && window() < pace.max_window) ++widened_;
  }

  // After a receipt, unless the batch was an alarm.
  void rest(const Pace& pace, Traffic traffic, uint32_t now_ms, uint32_t random) {
    pause(traffic).start(now_ms,
                         is_steady() || traffic == Traffic::live ? pace.steady_gap_ms : start_pause_ms(pace, random));
  }

  // A batch of so many `readings` had no answer. Two in a row are taken for chance. If they go on, batches shrink to
  // one reading, so that a reading which nobody takes can be found.
  void on_miss(const Pace& pace, uint32_t readings, uint8_t density = 1) {
    widened_ /= 2;
    if (misses_ < misses_to_shrink) ++misses_;
    if (misses_ < misses_to_shrink) return;
    streak_ = 0;
    cap_ = static_cast<uint8_t>(
        detail::larger<uint32_t>(detail::smaller<uint32_t>(readings / 2, pace.fallback_batch * uint32_t{density}), 1));
  }

  // The miss was a time-out. The longer one stands until a receipt measures the round trip again.
  void back_off(const Pace& pace) {
    backed_off_ms_ = detail::larger(backed_off_ms_, detail::smaller(2 * timeout_ms(pace), pace.max_timeout_ms));
  }

  // Its answer came after all, so the link needs longer than the pace allows for.
  void on_late_answer(const Pace& pace) { backed_off_ms_ = detail::smaller<uint32_t>(2 * timeout_ms(pace), 3600000); }

  // A later message was answered and this one was not, or its connection ended. Where only its size was new, its gap
  // is not blamed.
  void on_dropped(Departure message) {
    backed_off_ms_ = 0;
    const uint32_t size = message.size * load_of_byte;
    const uint32_t rate = rate_of(message.gap_ms);
    if (rate_.can_explain(rate) || !size_.can_explain(size)) rate_.on_dropped(rate);
    size_.on_dropped(size);
  }

  // After a time-out, unless the batch was an alarm.
  void fall_back(const Pace& pace, uint32_t now_ms, uint32_t random) {
    const uint32_t quarter_ms = pace.fallback_gap_ms / 4;
    pause(Traffic::live).start(now_ms, detail::between(3 * quarter_ms, 5 * quarter_ms, random));
    pause(Traffic::backlog) = pause(Traffic::live);
  }

  // The client is still behind with earlier messages.
  void on_refused() {
    widened_ /= 2;
    held_ms_ = detail::larger<uint16_t>(held_ms_, 50);
  }

  // By half, until receipts measure the round trip again.
  void shorten_timeout() {
    smoothed_ms_ -= smoothed_ms_ / 2;
    deviation_ms_ /= 2;
  }

  // By half, but to no less than this.
  void shorten_gap(uint32_t least_ms) { rate_.allow_at_least(detail::smaller(2 * rate_.limit(), rate_of(least_ms))); }

 private:
  using Aimd = detail::Aimd;

  // These make the budget 128 bytes at least, and the gap 33 s at most.
  static constexpr uint32_t load_of_byte = 32;
  static constexpr uint32_t gap_offset_ms = 128;
  static constexpr uint32_t rate_scale = Aimd::most * gap_offset_ms;
  static constexpr uint32_t longest = 0xFFFF;
  static constexpr uint8_t streak_to_grow = 3;
  static constexpr uint8_t misses_to_shrink = 3;

  static uint32_t rate_of(uint32_t gap) { return rate_scale / (gap + gap_offset_ms); }
  static uint32_t start_pause_ms(const Pace& pace, uint32_t random) {
    return detail::between(pace.start_gap_min_ms, pace.start_gap_max_ms, random);
  }

  bool is_steady() const { return streak_ == streak_to_grow; }
  Timer& pause(Traffic traffic) { return pauses_[static_cast<size_t>(traffic)]; }

  void measure(uint32_t sample_ms) {
    if (smoothed_ms_ == 0) {
      smoothed_ms_ = sample_ms;
      deviation_ms_ = sample_ms / 2;
    }
    const uint32_t miss_ms = detail::larger(sample_ms, smoothed_ms_) - detail::smaller(sample_ms, smoothed_ms_);
    deviation_ms_ = (3 * deviation_ms_ + miss_ms) / 4;
    smoothed_ms_ = (7 * smoothed_ms_ + sample_ms) / 8;
    backed_off_ms_ = 0;
  }

  Aimd size_{400 * load_of_byte};
  Aimd rate_{rate_of(2000)};
  Timer pauses_[2];
  uint32_t last_message_ms_ = 0;
  uint32_t last_passed_ms_ = 0;
  uint32_t backed_off_ms_ = 0;
  uint32_t smoothed_ms_ = 0;
  uint32_t deviation_ms_ = 0;
  uint8_t grown_ = 0;   // the readings that a batch has gained
  uint8_t cap_ = 0;     // on the readings in a batch, or 0
  uint8_t streak_ = 0;  // of receipts
  uint8_t misses_ = 0;  // since the last receipt
  uint16_t widened_ = 0;
  uint16_t held_ms_ = 0;  // is added to this gap
};

}  // namespace larder
