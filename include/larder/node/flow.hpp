// Runs delivery by the clock: says which batch may go now, times the flights, and tells the pacer how each one ended.
// It knows no wire. A sender builds the batches, and reports their answers.
#pragma once

#include "../delivery/delivery.hpp"
#include "../pacing/pacer.hpp"
#include "lane_parts.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

// What a node has learnt of its link and its backend. It is plain data, so it can be kept through deep sleep.
struct Learnt {
  Pacer pacer;
  TooLarge too_large = TooLarge::ask;
  TooLarge at_first = TooLarge::ask;  // as the firmware's kind of backend has it
  bool is_time_slow = false;          // the last wake had no answer to its request for the time
  uint8_t spare = 0;                  // it is stored whole, and padding could hold anything
};

class Flow {
 public:
  Flow(const Uplink& uplink, Timebase& timebase) : uplink_(uplink), timebase_(timebase) {}

  Lanes lanes() const { return Lanes(delivery_.lanes()); }
  const Delivery& flights() const { return delivery_; }
  Learnt& learnt() { return learnt_; }
  const Pacer& pacer() const { return learnt_.pacer; }
  Pacer& pacer() { return learnt_.pacer; }
  uint32_t timeout_ms() const { return pacer().timeout_ms(pace()); }
  uint32_t batch_size() const { return pacer().batch_size(pace(), density()); }
  uint32_t elapsed_ms(size_t slot) const { return now_ms() - delivery_[slot].sent_ms; }

  // Does nothing to a lane that is here already.
  void add(LaneParts& lane) {
    is_subscribed = false;  // its topic may be new
    for (const LaneParts& other : lanes()) {
      if (&other == &lane) return;
    }
    delivery_.add(lane);
  }

  void remove(const LaneParts& lane) {
    close();
    delivery_.remove(lane);
  }

  [[gnu::noinline]] void start(TooLarge too_large) {
    learnt_ = Learnt();
    learnt_.too_large = learnt_.at_first = too_large;
    has_connected = false;
    woke_ms_ = now_ms();
    close();
  }

  // What was learnt of another kind of backend does not hold for this one.
  void recall(const Learnt& earlier) {
    if (earlier.at_first == learnt_.at_first) learnt_ = earlier;
  }

  // Has each lane that falls idle ask how far the database goes. Their order varies, since a receiver's queue may drop
  // the last each time.
  void check_in() {
    for (LaneParts& lane : lanes()) check_in(lane);
    has_checked_in = true;
  }

  void check_in(LaneParts& lane) const {
    if (probes != 0 && lane.ledger().released() != 0) lane.ask_for_receipt();
    if (lane.outstanding() == 0) lane.yield_turns(timebase_.entropy() & 1);
    lane.refusals.tell_again();
  }

  void on_connected() {
    close();
    has_connected = true;
    pacer().on_connect(pace(), now_ms(), timebase_.entropy());
  }

  // A broker may hang up on a message that is too large or too soon, and need not be a batch.
  void on_connection_lost() {
    Departure last = last_message_;
    for (size_t slot = 0; slot < delivery_.in_flight(); ++slot)
      last.size = larger(last.size, delivery_[slot].departure.size);
    while (delivery_.in_flight() != 0) fail(0);
    if (now_ms() - pacer().last_message_ms() < timeout_ms() && last_message_.size != 0) pacer().on_dropped(last);
    close();
  }

  // The connection was ended on purpose.
  void close() {
    delivery_.on_new_connection();
    missed_.id = 0;
    last_message_.size = 0;
    is_subscribed = false;
    backlog_batches_ = 0;
  }

  // A time-out that has grown longer than a wake would never end, and no later answer would show a batch as dropped.
  // Nor would anything show that a wait or a gap which takes most of a wake is no longer needed.
  void on_sleep() {
    const uint32_t awake_ms = now_ms() - woke_ms_;
    time_out_after(pacer().usual_timeout_ms(pace()));
    judge_miss();
    if (delivery_.in_flight() != 0 && elapsed_ms(0) > awake_ms / 2) pacer().shorten_timeout();
    if (has_connected && !is_idle() && !has_failed_) pacer().shorten_gap(awake_ms / 4);
    has_failed_ = false;
    close();
  }

  void check_timeouts() { time_out_after(timeout_ms()); }

  // Messages that are no batch keep the gap too.
  bool may_publish() const { return pacer().gap_ms(now_ms()) == 0; }

  // Just after next(). Messages may be scarce, and a queue drops the last, so news of the node goes after its readings.
  bool may_announce() const { return !have_readings_turn_ && may_publish(); }

  bool publish(ByteSink& payload, bool retain = false) {
    if (uplink_.speaks_larder()) on_published(payload);
    return uplink_.publish(payload, retain);
  }

  // Tells each lane's LaneProgress of its journal's new head, and has Delivery choose among the ranges that they offer.
  // While the node `waits` for something else, only a probe or an alarm may go.
  Send next(bool waits) {
    for (LaneParts& lane : lanes()) {
      lane.follow_journal();
      lane.try_again_if_due(now_ms());
    }
    const uint32_t most_unanswered = uplink_.limits().max_unanswered;
    const uint32_t window = lower_limit(pacer().window(), most_unanswered - (most_unanswered > 1 ? 1 : 0));
    const Allowance allowed = {!waits && pacer().pause_ms(Traffic::live, now_ms()) == 0,
                               !waits && pacer().pause_ms(Traffic::backlog, now_ms()) == 0, !waits || probes != 0,
                               static_cast<uint8_t>(batch_size()), static_cast<uint8_t>(window)};
    const Send send = may_publish() ? delivery_.next(allowed) : Send();
    has_more_ = send.lane != nullptr;
    have_readings_turn_ = has_more_ || waits;
    return send;
  }

  // Publishes the batch that has been composed for `send`. It counts as in flight, even if it fails at once.
  void launch(const Send& send, const ByteSink& payload, uint32_t lost, uint32_t name, uint32_t expiry_s, uint32_t tag,
              bool retain) {
    const size_t slot = delivery_.in_flight();
    const bool is_built = send.purpose == Purpose::probe || !send.range.is_empty();
    delivery_.on_sent(Flight{send, delivery_.next_id(), name, lost, now_ms(), on_published(payload)});
    if (is_built && uplink_.publish_batch(payload, expiry_s, tag, retain)) return;
    pacer().on_refused();
    if (is_built && slot != 0) return delivery_.take_back(slot);
    time_out(slot);
    missed_.id = 0;  // it never went, so it says nothing of the path
  }

  // The receiver wants the batch again, in another form.
  void send_again(size_t slot) {
    delivery_.take_back(slot);
    has_more_ = true;
  }

  // Any answer for the lane. `slot` is that of the flight which it answers, or no_slot if it is late or repeated.
  [[gnu::noinline]] void on_receipt(LaneParts& lane, const Receipt& receipt, size_t slot) {
    if (slot != no_slot) {
      on_answer(lane, slot);
    } else if (receipt.id != 0) {
      on_late_answer(receipt.id == missed_.id);
    }
    has_timed_out_ = false;
    // What the database lacks of one lane, it may lack of the others.
    if (lane.on_receipt(receipt, slot != no_slot)) check_in();
  }

  // An answer whose flight is over. After a time-out it shows a slow link. If it `may_be_for_miss`, the last batch that
  // failed was not dropped.
  void on_late_answer(bool may_be_for_miss) {
    if (may_be_for_miss) missed_.id = 0;
    if (has_timed_out_) pacer().on_late_answer(pace());
    has_timed_out_ = false;
  }

  // Just after next(): how long until there is something to do.
  uint32_t quiet_ms() const {
    if (has_more_ || has_checked_in) return 0;
    uint32_t quiet = never_ms;
    const uint32_t waits_ms[] = {pacer().gap_ms(now_ms()), pacer().pause_ms(Traffic::live, now_ms()),
                                 pacer().pause_ms(Traffic::backlog, now_ms())};
    for (const uint32_t wait_ms : waits_ms) quiet = wait_ms == 0 ? quiet : smaller(quiet, wait_ms);
    for (const LaneParts& lane : lanes()) quiet = smaller(quiet, lane.rest_ms(now_ms()));
    return delivery_.in_flight() == 0 ? quiet : smaller(quiet, timeout_ms() - smaller(timeout_ms(), elapsed_ms(0)));
  }

  // While connected: there is no answer to wait for, and nothing to send but what waits for its next round.
  bool is_idle() const {
    for (const LaneParts& lane : lanes()) {
      if (!lane.has_sent_all(lane.store.journal().head()) || lane.rest_ms(now_ms()) == 0 || lane.wants_probe())
        return false;
    }
    return delivery_.in_flight() == 0;
  }

  bool has_timed_out() const { return has_timed_out_; }

  // This connection has moved enough of a backlog to count as a good one.
  bool has_made_headway() const { return backlog_batches_ == 3; }

  // How many probes may follow a failure. A backend that has never answered one may ignore them, and a broker has none.
  uint8_t probes = 1;
  bool is_subscribed = false;
  bool has_connected = false;       // since the last start or sleep
  bool has_delivered = false;       // a batch of readings or a part has been answered, since a Wake cleared this
  bool was_part_answered = false;   // the last answer was to a part
  bool has_checked_in = false;      // for the lanes that are not here just now
  bool has_moved_readings = false;  // a batch of them has been answered; whoever reads this clears it

 private:
  // The last batch that failed, until it is judged.
  struct Miss {
    uint32_t id;  // or 0
    Departure departure;
    Purpose purpose;
  };

  // It waits for no pause, and so must not make the others wait.
  static bool is_alarm(const Send& send) { return send.traffic == Traffic::live && send.lane->is_urgent(); }

  const Pace& pace() const { return uplink_.config().pace; }
  uint8_t density() const { return uplink_.config().encoder.density; }
  uint32_t now_ms() const { return timebase_.now_ms(); }

  Departure on_published(const ByteSink& payload) {
    const size_t size = uplink_.packet_overhead(payload) + payload.size();
    return last_message_ = pacer().on_message(static_cast<uint32_t>(size), now_ms(), uplink_.config().max_per_minute);
  }

  void on_answer(LaneParts& lane, size_t slot) {
    const Flight& answered = delivery_[slot];
    const Send& send = answered.send;
    if (answered.id == delivery_.last_id() && answered.sent_ms == pacer().last_message_ms()) last_message_.size = 0;
    judge_miss();
    if (send.purpose != Purpose::probe) {
      pacer().on_receipt(pace(), send.traffic, answered.departure, answered.sent_ms, now_ms());
      if (!is_alarm(send)) pacer().rest(pace(), send.traffic, now_ms(), timebase_.entropy());
      if (send.traffic == Traffic::backlog && !has_made_headway()) ++backlog_batches_;
      has_moved_readings = has_delivered = true;
    } else {
      pacer().on_probe_answered(answered.sent_ms);
    }
    lane.lost += answered.lost;
    delivery_.on_answer(slot);
  }

  void time_out_after(uint32_t limit_ms) {
    while (delivery_.in_flight() != 0 && elapsed_ms(0) >= limit_ms) time_out(0);
  }

  void time_out(size_t slot) {
    const Send send = delivery_[slot].send;
    if (!fail(slot)) return;
    has_timed_out_ = true;
    if (send.purpose == missed_.purpose) pacer().back_off(pace());  // not for the probes that follow a batch
    if (send.purpose != Purpose::probe && !is_alarm(send)) pacer().fall_back(pace(), now_ms(), timebase_.entropy());
  }

  // False if it is part of a failure that has been counted.
  bool fail(size_t slot) {
    const Send send = delivery_[slot].send;
    const Departure departure = delivery_[slot].departure;
    const uint32_t id = delivery_[slot].id;
    if (!delivery_.on_failure(slot, probes, pacer().can_shrink(departure))) return false;
    has_failed_ = true;
    is_subscribed = false;  // an application may have reconnected between two polls
    if (send.purpose == Purpose::probe && missed_.id != 0) return true;
    if (send.purpose != Purpose::probe) pacer().on_miss(pace(), send.range.count(), density());
    missed_ = Miss{id, departure, send.purpose};
    return true;
  }

  // A time-out alone says nothing of the batch, since the link may be slow or down. One that still has no receipt when
  // a later one is answered was dropped.
  void judge_miss() {
    if (missed_.id != 0) pacer().on_dropped(missed_.departure);
    missed_.id = 0;
  }

  bool has_failed_ = false;  // any batch, since the last sleep
  const Uplink& uplink_;
  Timebase& timebase_;
  bool has_more_ = false;                 // the next poll may have something to send
  bool have_readings_turn_ = false;       // or they wait for the time
  bool has_timed_out_ = false;            // since the last answer
  uint8_t backlog_batches_ = 0;           // receipted on this connection, up to 3
  Departure last_message_ = Departure();  // its size is 0 once it has been answered
  Miss missed_ = Miss();
  uint32_t woke_ms_ = 0;
  Learnt learnt_{};
  Delivery delivery_{};
};

}  // namespace detail
}  // namespace larder
