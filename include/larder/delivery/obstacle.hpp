// The readings of a lane that keep failing, whatever the cause.
//
// Silence proves nothing about a reading, so none is deleted for it. One that keeps failing alone is passed over, and
// the backlog behind it goes on. All that was passed over is tried again in rounds, with a growing pause after each.
#pragma once

#include "ledger.hpp"

namespace larder {
namespace detail {

class Obstacle {
 public:
  bool is_present() const { return top_ != 0; }
  uint32_t top() const { return top_; }                  // every seq up to this one has had its turn
  uint32_t passed_over() const { return passed_over_; }  // and up to this one in this round
  bool is_in_round() const { return passed_over_ < top_; }
  bool is_resting() const { return is_present() && !is_in_round(); }

  // Rounds that nothing answered may only show that the link is down, so they count only until something does. The
  // first that begins after an answer may be the first with a working link, so it has to end.
  bool has_outlasted_a_round() const { return rounds_ > (is_in_round() ? 1 : 0); }
  uint32_t pause_ms() const {
    return smaller(first_pause_ms << (rounds_ + silent_rounds_), uint32_t{longest_pause_ms});
  }

  // Readings after it have had receipts, and since then it has failed for over an hour, though the link answered. A
  // database that fails on every new row still receipts a repeat, so most of those after it have to get through.
  bool is_hopeless(uint32_t seq) const { return seq <= watched_ && rounds_ == most_rounds && do_most_pass_; }

  // After any change to the ledger. It has room for few gaps and may forget what is behind, so this keeps the place.
  [[gnu::noinline]] void follow(const SeqLedger& ledger) {
    const uint32_t oldest = ledger.done_through() + 1;
    if (is_present() && oldest > top_) *this = Obstacle();
    if (!is_present()) return;
    passed_over_ = ledger.gap_after(passed_over_, passed_over_).last;
    top_ = larger(top_, passed_over_);
    if (!is_in_round()) do_most_pass_ = failed_ != most_failed && 2U * failed_ <= top_ + 1 - oldest;
    if (oldest <= watched_ || oldest > overtaken_) return;
    watched_ = overtaken_;
    rounds_ = 0;
  }

  // A reading of the backlog has failed alone. One that has been passed over before gets one try in each round, unless
  // it `is_new` as the oldest. Otherwise a lossy link would end each round's progress at its first drop.
  void on_failure(uint32_t seq, bool is_new) {
    failures_ = static_cast<uint8_t>(static_cast<uint8_t>(seq) == failing_ ? failures_ + 1 : 1);
    failing_ = static_cast<uint8_t>(seq);
    if ((seq > top_ || is_new) && failures_ < failures_to_pass_over) return;
    if (failed_ < most_failed) ++failed_;
    failures_ = failures_to_pass_over;
    passed_over_ = larger(passed_over_, seq);
    top_ = larger(top_, seq);
  }

  void on_link_answered() {
    was_answered_ = is_present();
    silent_rounds_ = 0;
  }

  // A batch that starts with a reading, at `seq`, has had its receipt.
  void on_reading_receipted(uint32_t seq) {
    overtaken_ = larger(overtaken_, smaller(top_, seq - 1));
    if (static_cast<uint8_t>(seq) == failing_) failures_ = 0;
  }

  // What has failed through the longest pause is as hopeless as the oldest. `is_early` says that there was no pause.
  void start_round(bool is_early) {
    uint8_t& count = was_answered_ ? rounds_ : silent_rounds_;
    if (was_answered_ && rounds_ == most_rounds && !is_early) watched_ = overtaken_;
    if (count < most_rounds) ++count;
    was_answered_ = false;
    failed_ = 0;
    passed_over_ = 0;
  }

  // The seqs after `seq` have to go again, and need not wait for a round.
  void go_back(uint32_t seq) { passed_over_ = smaller(passed_over_, seq); }

 private:
  static constexpr uint8_t failures_to_pass_over = 3;
  static constexpr uint32_t first_pause_ms = 8000;
  static constexpr uint32_t longest_pause_ms = 3600000;
  static constexpr uint8_t most_rounds = 9;
  static constexpr uint16_t most_failed = 0xFFFF;

  uint32_t top_ = 0;
  uint32_t passed_over_ = 0;
  uint32_t overtaken_ = 0;  // since the seqs up to this one were passed over, a later reading has had its receipt
  uint32_t watched_ = 0;    // what overtaken_ was when the count of rounds began
  uint16_t failed_ = 0;     // readings, in this round
  uint8_t failing_ = 0;     // the low bits of the last seq that failed
  uint8_t failures_ = 0;    // of that seq, in a row
  uint8_t rounds_ = 0;
  uint8_t silent_rounds_ = 0;
  bool was_answered_ = false;  // anything, since this round began
  bool do_most_pass_ = false;  // as of the last whole round
};

}  // namespace detail
}  // namespace larder
