// Learns how long a broker wants between two messages, from those that it drops.
//
// A link that loses messages at random must not be taken for such a broker. A limit on the rate drops again at once,
// or after a gap far shorter than any that passes, or when the spacing has crept back to where it failed. Any other
// drop is put down to chance, and narrows the spacing.
#pragma once

#include "../detail/bytes.hpp"
#include "timer.hpp"

namespace larder {
namespace detail {

enum class DropCause : uint8_t {
  not_rate,        // its size, or the end of its connection
  chance,          // the link
  rate_or_chance,  // the gap before it has to tell
  unknown,         // so many have been dropped that the rate may be a second cause
};

class Spacing {
 public:
  uint32_t ms() const { return ms_; }

  // Only the answer that showed up the last drop has come since.
  bool has_just_dropped() const { return answers_ <= 1; }

  // `gap_ms` is from the message before the one that was answered.
  void on_answer(uint32_t gap_ms) {
    narrowest_passed_ms_ = smaller(narrowest_passed_ms_, gap_ms);
    if (answers_ < answers_to_forget) ++answers_;
    const bool creeps = ms_ <= failed_ms_ + failed_ms_ / 4 && answers_ < answers_to_forget;
    ms_ -= smaller(ms_, ms_ / (creeps ? 256 : 16) + 1);
  }

  // A message was dropped while the link worked, `gap_ms` after the one before it.
  void on_dropped(uint32_t gap_ms, DropCause cause) {
    const bool is_rate = cause == DropCause::rate_or_chance && widen_if_rate(gap_ms);
    const bool is_chance = !is_rate && (cause == DropCause::rate_or_chance || cause == DropCause::chance);
    halved_from_ms_ = is_chance ? ms_ : 0;
    if (is_chance) halve();
    if (cause == DropCause::unknown) guess_wider(gap_ms);
    answers_ = 0;
    narrowest_passed_ms_ = never_ms;
  }

  // No batch gets through, and the last message went `gap_ms` after the one before it.
  void guess_wider(uint32_t gap_ms) {
    if (is_suspect(gap_ms) && ms_ < longest_guess_ms) widen(gap_ms);
  }

  void halve() { ms_ /= 2; }

 private:
  static constexpr uint32_t longest_suspect_gap_ms = 5000;
  static constexpr uint32_t longest_guess_ms = 12000;
  static constexpr uint32_t max_ms = 35000;
  static constexpr uint8_t answers_to_forget = 32;

  bool is_suspect(uint32_t gap_ms) const { return gap_ms <= 2 * ms_ + longest_suspect_gap_ms; }

  bool widen_if_rate(uint32_t gap_ms) {
    if (!is_suspect(gap_ms)) return false;
    if (has_just_dropped() && halved_from_ms_ != 0) {
      step_back_from(halved_from_ms_);  // so the last drop was not chance after all
    } else if (has_just_dropped() || gap_ms < narrowest_passed_ms_ / 2) {
      widen(gap_ms);
    } else if (is_back_where_it_failed()) {
      step_back_from(ms_);
    } else {
      return false;
    }
    return true;
  }

  void widen(uint32_t gap_ms) {
    failed_ms_ = larger(ms_, smaller(gap_ms, 2 * ms_ + 1000));
    ms_ = smaller(failed_ms_ + failed_ms_ / 2 + 250, uint32_t{max_ms});
  }

  void step_back_from(uint32_t too_narrow_ms) {
    failed_ms_ = too_narrow_ms;
    ms_ = smaller(too_narrow_ms + too_narrow_ms / 4 + 50, uint32_t{max_ms});
  }

  bool is_back_where_it_failed() const {
    return ms_ > failed_ms_ - failed_ms_ / 4 && ms_ <= failed_ms_ + failed_ms_ / 8;
  }

  uint32_t ms_ = 0;
  uint32_t failed_ms_ = 0;               // the last spacing that was found too narrow
  uint32_t halved_from_ms_ = 0;          // by the last drop, or 0
  uint32_t narrowest_passed_ms_ = 0;     // since the last drop
  uint8_t answers_ = answers_to_forget;  // since the last drop
};

}  // namespace detail
}  // namespace larder
