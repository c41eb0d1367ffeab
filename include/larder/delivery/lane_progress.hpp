// How far one lane's delivery has got, what it would send next, and how each receipt and each failure moves it on.
#pragma once

#include "../pacing/timer.hpp"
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
  bool is_urgent() const { return priority_ > 0; }
  LaneProgress* next() const { return next_; }
  void link_to(LaneProgress* lane) { next_ = lane; }

  // Every seq up to `released` had its receipt in an earlier run.
  [[gnu::noinline]] void start(uint32_t released) {
    LaneProgress* const after = next_;
    *this = LaneProgress(priority_);
    next_ = after;
    head_ = released;
    set_done(SeqRange{0, released});
    release();
  }

  uint32_t head() const { return head_; }
  const SeqLedger& ledger() const { return ledger_; }
  const Obstacle& obstacle() const { return obstacle_; }
  bool wants_probe() const { return wants_probe_ || probes_ != 0 || through_.is_checking(); }
  bool is_keeping_up() const { return is_keeping_up_ && !ledger_.has_gaps(); }
  bool has_backlog() const { return live_floor() > ledger_.done_through(); }
  uint8_t misses() const { return misses_; }  // since its last receipt

  // It has nothing to send, unless a round begins.
  bool has_sent_all(uint32_t head) const { return head <= larger(ledger_.done_through(), obstacle_.passed_over()); }

  // Its oldest reading has failed again and again while other messages were answered.
  bool is_stuck() const { return failures_ >= failures_to_be_stuck || obstacle_.has_outlasted_a_round(); }

  bool is_full() const { return oldest_ <= blocking_seq_; }

  // The oldest reading has just failed once more, and may be given up.
  bool gives_up_oldest() const { return gives_up_oldest_; }

  // How many backlog batches of other lanes go first. So a lane that the broker will not take cannot hold them up.
  uint8_t turns_to_yield() const { return turns_to_yield_; }

  // All that is new, if that is no more than `most`. Otherwise the newest reading alone, and the rest becomes backlog.
  // Each such jump leaves a gap, and the ledger has room for few. So a stream that is merely fast runs on unbroken.
  SeqRange live_range(uint32_t most) const {
    const uint32_t floor = live_floor();
    const bool jumps = head_ > floor + most && !(is_keeping_up_ && ledger_.has_gaps());
    return SeqRange{jumps ? head_ : floor + 1, larger(head_, floor)};
  }

  // A probe, or the oldest seqs after `sent` that need sending. After a failure the probe goes first: late receipts
  // come in ahead of its answer, so what got through is not sent twice, and an absent receiver's queue gets no copies.
  Send backlog_after(uint32_t sent) {
    const bool probes = probes_ != 0 || (wants_probe() && has_sent_all(head_));
    if (probes) return Send{this, SeqRange{oldest_, oldest_ - 1}, Traffic::backlog, Purpose::probe};
    if (gives_up_oldest_) return Send{this, SeqRange{oldest_, oldest_}, Traffic::backlog, Purpose::declare};
    const SeqRange range = ledger_.gap_after(larger(sent, obstacle_.passed_over()), live_floor());
    return Send{range.is_empty() ? nullptr : this, range, Traffic::backlog, Purpose::readings};
  }

  // A broker may hang up on a reading that is tried again, and that would take the batches beside it down too. And a
  // ledger that is full would forget what has had receipts.
  bool goes_singly() const { return obstacle_.is_in_round() || ledger_.is_full(); }

  // How long after a round try_again() is due, or never_ms. The rest of the backlog goes first, unless the lane is
  // full.
  uint32_t pause_ms() const {
    if (!obstacle_.is_resting() || (obstacle_.top() < live_floor() && !is_full())) return never_ms;
    return may_give_up(oldest_) ? 0 : obstacle_.pause_ms();
  }

  // Starts a round, in which all that was passed over goes again.
  void try_again() {
    obstacle_.start_round(may_give_up(oldest_));
    follow_ledger();
  }

  // `seq` is the newest that may be sent.
  void on_appended(uint32_t seq) { head_ = seq; }

  // An append found no room, because of the seqs up to this one.
  void on_full(uint32_t blocking_seq) { blocking_seq_ = blocking_seq; }

  void on_connected() { is_keeping_up_ = false; }

  // The seqs up to this one go with the backlog, even if they are the newest.
  [[gnu::noinline]] void add_to_backlog(uint32_t seq) { live_floor_ = larger(live_floor_, seq); }

  // It sends a probe when it has nothing else to send, or else before its backlog goes on.
  void ask_for_receipt() { wants_probe_ = true; }
  void probe_first() { probes_ = 1; }

  void on_sent(const Flight& flight) {
    const SeqRange range = flight.send.range;
    wants_probe_ = false;
    through_.on_sent(flight, ledger_.done_through());
    ledger_.on_sent(range);
    if (flight.send.traffic == Traffic::live) add_to_backlog(range.first - 1);
  }

  void yield_turns(uint32_t turns) { turns_to_yield_ = static_cast<uint8_t>(turns); }
  void on_backlog_sent() { turns_to_yield_ = static_cast<uint8_t>(turns_to_yield_ - (turns_to_yield_ != 0 ? 1 : 0)); }

  // A batch of any lane was answered in time.
  void on_link_answered() {
    was_link_answered_ = true;
    obstacle_.on_link_answered();
  }

  // The flight was answered in time, and it declared no loss if it `is_all_readings`. on_receipt() follows.
  void on_answer(const Send& send, bool is_all_readings) {
    is_keeping_up_ = is_keeping_up_ || send.traffic == Traffic::live;
    if (send.purpose == Purpose::probe) probes_ = 0;
    if (send.purpose == Purpose::part) is_oldest_new_ = true;
    ledger_.on_sent(send.range);  // which it may have forgotten
    if (is_all_readings && send.purpose == Purpose::readings) obstacle_.on_reading_receipted(send.range.first);
  }

  // Any receipt for this lane's stream. True if it shows anew that a database lacks readings, which now go again.
  bool on_receipt(const Receipt& receipt, bool is_in_time) {
    misses_ = 0;
    const uint32_t lack = through_.lack_in(receipt, ledger_.done_through());
    if (lack != 0) send_again(receipt.through, lack);
    ledger_.on_receipt(receipt.range);
    follow_ledger();
    // The mark may be too old to show a lack. A probe sets a new one.
    if (is_in_time) wants_probe_ = !receipt.range.is_empty() && through_.may_lack(receipt, ledger_.done_through());
    return lack > 1;
  }

  // So many `probes` may go before the backlog does again. A reading is to blame only if no smaller message is left to
  // try.
  void on_failure(const Send& send, uint8_t probes, bool can_parts_shrink) {
    is_keeping_up_ = false;
    if (was_link_answered_ && failures_ < failures_to_be_stuck) ++failures_;
    was_link_answered_ = false;
    yield_turns(1U << misses_);
    if (misses_ < most_misses) ++misses_;
    // Whatever made the link fail may have ended by the time that it works again, so the reading gets another try.
    gives_up_oldest_ = gives_up_oldest_ && send.purpose == Purpose::probe && misses_ == 1;
    probes_ = send.purpose == Purpose::probe && probes_ != 0 ? static_cast<uint8_t>(probes_ - 1) : probes;
    const bool was_least = send.purpose == Purpose::part ? !can_parts_shrink : send.purpose == Purpose::readings;
    if (was_least && send.traffic == Traffic::backlog && send.range.count() == 1) on_lone_failure(send.range.first);
  }

  // So many seqs after `seq` have to go again.
  void send_again(uint32_t seq, uint32_t count) {
    add_to_backlog(ledger_.top());
    ledger_.send_again(seq, count);
    obstacle_.go_back(seq);
    follow_ledger();
  }

  // These seqs need no more sending.
  void set_done(SeqRange range) {
    ledger_.on_sent(range);
    ledger_.on_receipt(range);
    follow_ledger();
  }

  // Returns the seq up to which the journal may let go.
  uint32_t release() { return ledger_.release(); }

  // How far it has got, for a later run to go on from.
  struct Place {
    uint32_t live_floor;
    SeqLedger::Record ledger;
    Obstacle obstacle;
    bool gives_up_oldest;
  };

  void remember(Place& place) const {
    place.live_floor = live_floor();
    place.ledger = ledger_.record();
    place.obstacle = obstacle_;
    place.gives_up_oldest = gives_up_oldest_;
  }

  // After start() and on_appended(). A place is of no use if the journal has recorded receipts since.
  void recall(const Place& place) {
    if (place.live_floor - 1 >= head_ || place.ledger.released < ledger_.released()) return;
    live_floor_ = place.live_floor;
    ledger_.go_on_from(place.ledger);
    obstacle_ = place.obstacle;
    follow_ledger();
    is_oldest_new_ = false;
    gives_up_oldest_ = place.gives_up_oldest;
  }

 private:
  static constexpr uint8_t failures_to_be_stuck = 3;
  static constexpr uint8_t most_misses = 5;

  // Seqs above this one are live, and the others are the backlog.
  uint32_t live_floor() const { return larger(ledger_.top(), larger(live_floor_, obstacle_.top())); }

  void follow_ledger() {
    if (oldest_ != ledger_.done_through() + 1) {
      failures_ = 0;
      is_oldest_new_ = true;
      gives_up_oldest_ = false;
    }
    oldest_ = ledger_.done_through() + 1;
    obstacle_.follow(ledger_);
  }

  // Only where it keeps new readings out.
  bool may_give_up(uint32_t seq) const {
    return seq == oldest_ && seq > ledger_.released() && is_full() && obstacle_.is_hopeless(seq);
  }

  void on_lone_failure(uint32_t seq) {
    gives_up_oldest_ = may_give_up(seq);
    if (!gives_up_oldest_) obstacle_.on_failure(seq, seq == oldest_ && is_oldest_new_);
    is_oldest_new_ = is_oldest_new_ && obstacle_.passed_over() < oldest_;
    follow_ledger();
  }

  LaneProgress* next_ = nullptr;
  int8_t priority_;
  uint8_t misses_ = 0;
  uint8_t probes_ = 0;    // that may yet go before the backlog
  uint8_t failures_ = 0;  // since the oldest seq last moved, each with an answer before it
  uint8_t turns_to_yield_ = 0;
  bool is_keeping_up_ = false;      // the last live batch was receipted, on this connection
  bool was_link_answered_ = false;  // since this lane last failed
  bool gives_up_oldest_ = false;
  bool is_oldest_new_ = false;  // it has not been passed over since it became the oldest, or a part went
  bool wants_probe_ = false;
  uint32_t oldest_ = 0;  // that is not done
  uint32_t blocking_seq_ = 0;
  uint32_t head_ = 0;
  uint32_t live_floor_ = 0;
  SeqLedger ledger_{};
  ThroughWatch through_{};
  Obstacle obstacle_{};
};

}  // namespace detail
}  // namespace larder
