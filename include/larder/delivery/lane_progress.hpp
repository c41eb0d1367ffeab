// How far one lane's delivery has got, and how each receipt and each failure moves it on.
#pragma once

#include "../pacing/timer.hpp"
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
  bool wants_probe() const { return through_.wants_probe(); }

  // It has nothing to send, unless a round begins.
  bool has_sent_all(uint32_t head) const { return head <= larger(ledger_.done_through(), obstacle_.passed_over()); }

  // Seqs up to this one are for the backlog to send, even if they are the newest.
  uint32_t live_floor() const { return larger(ledger_.top(), larger(live_floor_, obstacle_.top())); }

  // Its oldest reading has failed again and again while other messages were answered.
  bool is_stuck() const { return failures_ >= failures_to_be_stuck || obstacle_.has_outlasted_a_round(); }

  bool is_full() const { return oldest_ <= blocking_seq_; }

  // The oldest reading has just failed once more, and may be given up.
  bool gives_up_oldest() const { return gives_up_oldest_; }

  // How long after a round try_again() is due, or never_ms. The rest of the backlog goes first, unless the lane is
  // full.
  uint32_t pause_ms() const {
    if (!obstacle_.is_resting() || (obstacle_.top() < live_floor() && !is_full())) return never_ms;
    return may_give_up(oldest_) ? 0 : obstacle_.pause_ms();
  }

  // Starts a round, in which all that was passed over goes again. No probe goes ahead of it, since a broker that counts
  // messages would then drop the reading in every round.
  void try_again() {
    if (is_probing(state_)) state_ = LaneState::resending;
    obstacle_.start_round(may_give_up(oldest_));
    obstacle_.follow(ledger_);
  }

  // An append found no room, because of the seqs up to this one.
  void on_full(uint32_t blocking_seq) { blocking_seq_ = blocking_seq; }

  // `seq` is the newest that may be sent.
  void on_appended(uint32_t seq) { head_ = seq; }

  void on_connected() {
    state_ = next_state(state_, LaneEvent::connected);
    through_.on_connected();
  }

  void check_in() {
    if (ledger_.released() != 0) through_.ask();
  }

  // The lane has something to tell, so it sends a probe if it has no readings.
  void ask_for_receipt() { through_.ask(); }

  void on_sent(const Flight& flight) {
    through_.on_sent(flight);
    top_sent_ = larger(top_sent_, flight.send.range.last);
    ledger_.on_sent(flight.send.range);
  }

  // A batch of any lane was answered in time.
  void on_link_answered() {
    was_link_answered_ = true;
    obstacle_.on_link_answered();
  }

  // The flight was answered in time. on_receipt() follows.
  [[gnu::noinline]] void on_answer(const Flight& flight, const Receipt& receipt) {
    const Send& send = flight.send;
    const bool is_live = send.traffic != Traffic::backlog && send.purpose == Purpose::readings;
    state_ = next_state(state_, is_live ? LaneEvent::live_receipted : LaneEvent::other_receipted);
    through_.on_answer(receipt, obstacle_.is_present() ? 0 : ledger_.top());
    ledger_.on_sent(send.range);  // which it may have forgotten
    if (flight.is_all_readings && !send.range.is_empty()) obstacle_.on_reading_receipted(send.range.first);
  }

  // Any receipt for this lane's stream. `flight` is the one that it answered in time, or null. True if it shows that a
  // database lacks all that comes after its `through`.
  bool on_receipt(const Receipt& receipt, const Flight* flight) {
    if (through_.stops_trusting(receipt)) ledger_.give_up_sending_again();
    const uint32_t expected = flight != nullptr ? flight->done_through : through_.expected_of(receipt);
    const bool lacks = through_.is_below(receipt, smaller(expected, ledger_.done_through()));
    if (lacks) {
      send_again_after(receipt.through);
      through_.go_back(receipt.through);
    }
    ledger_.on_receipt(receipt.range);
    follow_ledger();
    return lacks;
  }

  void on_failure(const Send& send) {
    state_ = next_state(state_, LaneEvent::failed);
    if (was_link_answered_ && !is_stuck()) ++failures_;
    was_link_answered_ = false;
    // A broker that counts messages may drop each probe that follows a heartbeat, so a lone failure gets a second try.
    if (send.purpose == Purpose::probe && state_ == LaneState::first_probe) through_.ask();
    // Whatever made the link fail may have ended by the time that it works again, so the reading gets another try.
    gives_up_oldest_ = false;
    if (send.purpose == Purpose::readings && send.range.count() == 1) on_lone_failure(send);
  }

  // The next three are for a backend that takes one reading a message, and may keep only the last.

  // The newest reading does not go ahead of the others.
  void keep_in_order() {
    if (head_ - ledger_.done_through() > 1) live_floor_ = head_;
  }

  // `seq` has arrived, perhaps after later ones.
  void repeat_newest_after(uint32_t seq) {
    if (seq < ledger_.top()) send_again_after(ledger_.top() - 1);
  }

  // These seqs need no more sending.
  void set_done(SeqRange range) {
    ledger_.on_sent(range);
    ledger_.on_receipt(range);
    follow_ledger();
  }

  // Returns the seq up to which the journal may let go.
  uint32_t release() { return ledger_.release(); }

  // After deep sleep, once set_done() has been told what had receipts.
  void recall(const Obstacle& remembered) {
    obstacle_ = remembered;
    follow_ledger();
  }

 private:
  static constexpr uint8_t failures_to_be_stuck = 3;

  void follow_ledger() {
    if (oldest_ != ledger_.done_through() + 1) {
      failures_ = 0;
      gives_up_oldest_ = false;
    }
    oldest_ = ledger_.done_through() + 1;
    obstacle_.follow(ledger_);
  }

  [[gnu::noinline]] void send_again_after(uint32_t seq) {
    ledger_.send_again_after(seq);
    obstacle_.go_back(seq);
  }

  // Only where it keeps new readings out.
  bool may_give_up(uint32_t seq) const {
    return seq == oldest_ && seq > ledger_.released() && is_full() && obstacle_.is_hopeless(seq);
  }

  // A live reading that fails twice makes way for newer ones, and joins the backlog.
  void on_lone_failure(const Send& send) {
    const uint32_t seq = send.range.first;
    if (send.traffic != Traffic::backlog) {
      if (failed_live_ == seq) live_floor_ = seq;
      failed_live_ = seq;
    } else if (may_give_up(seq)) {
      gives_up_oldest_ = true;
    } else {
      obstacle_.on_failure(seq);
    }
    follow_ledger();
  }

  LaneProgress* next_ = nullptr;
  int8_t priority_;
  LaneState state_ = LaneState::catching_up;
  uint8_t failures_ = 0;            // since the oldest seq last moved, each with an answer before it
  bool was_link_answered_ = false;  // since this lane last failed
  bool gives_up_oldest_ = false;
  uint32_t oldest_ = 0;  // that is not done
  uint32_t blocking_seq_ = 0;
  uint32_t head_ = 0;
  uint32_t top_sent_ = 0;
  uint32_t live_floor_ = 0;
  uint32_t failed_live_ = 0;  // the last seq that failed alone as live traffic
  SeqLedger ledger_;
  ThroughWatch through_;
  Obstacle obstacle_;
};

}  // namespace detail
}  // namespace larder
