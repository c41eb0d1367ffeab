// How far one lane's delivery has got, and how each receipt and each failure moves it on.
#pragma once

#include "lane_state.hpp"
#include "ledger.hpp"
#include "obstacle.hpp"
#include "through_watch.hpp"

namespace larder {
namespace detail {

class LaneProgress {
 public:
  explicit LaneProgress(int8_t its_priority) : priority_(its_priority) {}

  // Lanes are linked from the highest priority down.
  int8_t priority() const { return priority_; }
  bool is_urgent() const { return has_more_lanes && priority_ > 0; }
  LaneProgress* next() const { return has_more_lanes ? next_ : nullptr; }
  void link_to(LaneProgress* lane) { next_ = lane; }

  // Every seq up to `released` had its receipt in an earlier run.
  void start(uint32_t released) {
    LaneProgress fresh(priority_);
    fresh.next_ = next_;
    fresh.ledger_ = SeqLedger(released);
    fresh.head_ = released;
    *this = fresh;
    follow_ledger();
  }

  LaneState state() const { return state_; }
  uint32_t head() const { return head_; }
  bool has_unsent() const { return head_ > larger(top_sent_, ledger_.top()); }
  const SeqLedger& ledger() const { return ledger_; }
  const Obstacle& obstacle() const { return obstacle_; }
  bool owes_corrections() const { return ledger_.done_through() < revised_.last; }
  bool wants_probe() const { return through_.wants_probe(); }

  // Seqs up to this one are for the backlog to send, even if they are the newest.
  uint32_t live_floor() const { return larger(ledger_.top(), larger(live_floor_, obstacle_.passed_over())); }

  // Its oldest reading has failed again and again while other messages were answered.
  bool is_stuck() const { return failures_ >= failures_to_be_stuck; }

  // `seq` is the newest that may be sent.
  void on_appended(uint32_t seq) { head_ = seq; }

  void on_connected() {
    state_ = next_state(state_, LaneEvent::connected);
    through_.on_connected();
  }

  void check_in() {
    if (ledger_.released() != 0) through_.ask();
  }

  void on_sent(const Flight& flight) {
    through_.on_sent(flight);
    top_sent_ = larger(top_sent_, flight.send.range.last);
    if (flight.frees == Frees::always) ledger_.on_sent(flight.send.range);
  }

  // A late receipt for `range` now counts too.
  void accept_late_receipt(SeqRange range) { ledger_.on_sent(range); }

  // A batch of any lane was answered in time.
  void on_link_answered() {
    was_link_answered_ = true;
    obstacle_.on_answer();
  }

  // The flight was answered in time. on_receipt() follows.
  void on_answer(const Flight& flight, const Receipt& receipt, bool frees) {
    const Send& send = flight.send;
    const bool is_live = send.traffic != Traffic::backlog && send.purpose == Purpose::readings;
    state_ = next_state(state_, is_live ? LaneEvent::live_receipted : LaneEvent::other_receipted);
    through_.on_answer(receipt, ledger_.top());
    if (frees) ledger_.on_sent(send.range);
    if (send.purpose == Purpose::trial) obstacle_.on_trial_receipted();
    if (flight.is_all_readings && !send.range.is_empty()) obstacle_.on_reading_receipted(send.range.first);
  }

  // Any receipt for this lane's stream. `flight` is the one that it answered in time, or null. True if it shows that a
  // database lacks all that comes after its `through`.
  bool on_receipt(const Receipt& receipt, const Flight* flight) {
    if (through_.stops_trusting(receipt)) ledger_.give_up_sending_again();
    const uint32_t expected = flight != nullptr ? flight->done_through : through_.expected_of(receipt);
    const bool lacks = through_.is_below(receipt, smaller(expected, ledger_.done_through()));
    if (lacks) {
      ledger_.send_again_after(receipt.through);
      through_.go_back(receipt.through);
    }
    ledger_.on_receipt(receipt.range);
    follow_ledger();
    return lacks;
  }

  void on_failure(const Send& send, Size size) {
    state_ = next_state(state_, LaneEvent::failed);
    if (was_link_answered_ && !is_stuck()) ++failures_;
    was_link_answered_ = false;
    // A broker that counts messages may drop each probe that follows a heartbeat, so a lone failure gets a second try.
    if (send.purpose == Purpose::probe && state_ == LaneState::first_probe) through_.ask();
    // If the lane has gone back meanwhile, another reading is on trial.
    if (send.purpose == Purpose::trial && send.range.first == obstacle_.seq()) obstacle_.on_trial_failed(size);
    if (send.purpose == Purpose::probe || send.purpose == Purpose::control) obstacle_.on_link_failed();
    if (send.purpose == Purpose::readings && send.range.count() == 1) on_lone_failure(send);
  }

  // The next three are for a backend that takes one reading a message, and may keep only the last.

  // The newest reading does not go ahead of the others.
  void keep_in_order() {
    if (head_ - ledger_.done_through() > 1) live_floor_ = head_;
  }

  // `seq` has arrived, perhaps after later ones.
  void repeat_newest_after(uint32_t seq) {
    if (seq < ledger_.top()) ledger_.send_again_after(ledger_.top() - 1);
  }

  void give_up(SeqRange range) {
    ledger_.on_sent(range);
    ledger_.on_receipt(range);
    follow_ledger();
  }

  void on_control_gone() { obstacle_.set_control(0); }

  // `seq` is a reading that is done, and still on flash.
  void on_control_found(uint32_t seq) { obstacle_.set_control(seq); }

  // The readings after `seq` were sent with times that have changed.
  void withdraw_after(uint32_t seq) {
    revised_ = SeqRange{seq + 1, larger(seq, larger(top_sent_, head_))};
    ledger_.withdraw_after(seq);
    through_.go_back(seq);
    follow_ledger();
  }

  // A batch from before that has only now been receipted. on_receipt() follows.
  void on_old_times_stored(SeqRange range) {
    if (!range.is_empty() && range.last >= revised_.first)
      ledger_.send_again_after(larger(range.first, revised_.first) - 1);
  }

  // Returns the seq up to which the journal may let go.
  uint32_t release() { return ledger_.release(); }

  // A wake may have time for only one failure. The reading's second try is then a trial.
  Obstacle obstacle_for_next_wake() const {
    Obstacle obstacle = obstacle_;
    if (failed_in_backlog_ == obstacle.seq()) obstacle.pass_over(obstacle.seq());
    return obstacle;
  }

  // After deep sleep.
  void recall(const Obstacle& remembered) {
    obstacle_ = remembered;
    obstacle_.on_wake();
    obstacle_.follow(ledger_.done_through() + 1);
  }

 private:
  static constexpr uint8_t failures_to_be_stuck = 3;

  void follow_ledger() {
    const uint32_t first_to_do = ledger_.done_through() + 1;
    if (first_to_do != obstacle_.seq()) failures_ = 0;
    obstacle_.follow(first_to_do);
  }

  // A reading that fails alone twice in a row makes way. A live one joins the backlog, and there it is passed over.
  void on_lone_failure(const Send& send) {
    const uint32_t seq = send.range.first;
    if (send.traffic == Traffic::backlog) {
      if (failed_in_backlog_ == seq) obstacle_.pass_over(seq);
      failed_in_backlog_ = seq;
    } else {
      if (failed_live_ == seq) live_floor_ = failed_in_backlog_ = seq;
      failed_live_ = seq;
    }
    follow_ledger();
  }

  LaneProgress* next_ = nullptr;
  int8_t priority_;
  LaneState state_ = LaneState::catching_up;
  uint8_t failures_ = 0;            // since the oldest seq last moved, each with an answer before it
  bool was_link_answered_ = false;  // since this lane last failed
  uint32_t head_ = 0;
  uint32_t top_sent_ = 0;
  uint32_t live_floor_ = 0;
  SeqRange revised_ = {1, 0};  // by the last withdraw_after()
  uint32_t failed_live_ = 0;   // the last seq that failed alone, as each kind of traffic
  uint32_t failed_in_backlog_ = 0;
  SeqLedger ledger_;
  ThroughWatch through_;
  Obstacle obstacle_;
};

}  // namespace detail
}  // namespace larder
