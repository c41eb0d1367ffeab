// Moves readings from the lanes to the receiver. At most two batches are in flight: one live, one from a backlog.
#pragma once

#include "batch_builder.hpp"
#include "time_requests.hpp"

namespace larder {
namespace detail {

class Forwarder {
 public:
  Forwarder(const Uplink& uplink, Timebase& timebase) : uplink_(uplink), timebase_(timebase) {}

  LaneBase* lanes() const { return lanes_; }
  Pacer& pacer() { return pacer_; }
  const Pacer& pacer() const { return pacer_; }
  TimeRequests& time_requests() { return time_; }
  void free_on_puback() { frees_on_puback_ = true; }

  void add(LaneBase& lane) {
    LaneBase** place = &lanes_;
    while (*place != nullptr && (*place)->options_.priority >= lane.options_.priority) place = &(*place)->next_;
    lane.next_ = *place;
    *place = &lane;
  }

  void start() {
    nonce_ = timebase_.board.entropy();
    pacer_ = Pacer(pace());
    on_disconnect();
  }

  void on_connect() {
    pacer_.on_connect(pace(), now_ms(), timebase_.board.entropy());
    time_.allow_another();
    subscribed_ = false;
    drained_batches_ = 0;
    for (LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      lane->has_fallen_behind_ = lane->trusts_through_ = true;
      lane->silences_ = 0;
    }
  }

  void on_disconnect() {
    for (Flight& flight : flights_) {
      // A broker may hang up on a message that is too large for it.
      if (flight.request.id != 0 && flight.range.count() > 1) pacer_.shrink(pace());
      flight.request.id = 0;
    }
    time_.cancel();
  }

  // Has each lane that falls idle ask for `through`, and gives the time another chance.
  void check_in() {
    time_.allow_another();
    has_more_ = true;
    for (LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      lane->wants_through_ = !frees_on_puback_ && lane->receipted_.prefix() != 0;
    }
  }

  // Asks for the time even if no reading needs it.
  void want_time() {
    wants_time_ = true;
    time_.allow_another();
  }

  // While connected. Publishes one message at most.
  void poll() {
    for (Flight& flight : flights_) {
      if (flight.request.has_timed_out(now_ms())) fail(flight);
    }
    if (time_.request().has_timed_out(now_ms())) {
      time_.cancel();
      pacer_.be_patient(pace());
      subscribed_ = false;
      knock_first_ = true;
    }
    if (!subscribed_) subscribed_ = uplink_.subscribe();
    has_more_ = false;
    if (!needs_time() || time_.has_given_up()) {
      wants_time_ = false;
      has_more_ = send(Traffic::live) || send(Traffic::backlog);
    } else if (!time_.is_waiting()) {
      time_.ask(uplink_, next_token(), now_ms(), pacer_.timeout_ms());
    }
  }

  // Just after poll(): how long until the next has something to do.
  uint32_t quiet_ms() const {
    uint32_t quiet = has_more_ ? 0 : time_.request().quiet_ms(now_ms());
    for (size_t i = 0; i < 2; ++i) {
      const uint32_t gap_ms = pacer_.wait_ms(static_cast<Traffic>(i), now_ms());
      quiet = smaller(quiet, smaller(flights_[i].request.quiet_ms(now_ms()), gap_ms == 0 ? never_ms : gap_ms));
    }
    return quiet;
  }

  void on_time_answer(const Reply& reply) {
    if (!time_.request().is_answered_by(id_of(reply.token), now_ms())) return;
    time_.learn(reply, time_.request(), timebase_.clock);
    knock_first_ = false;
    time_.cancel();
  }

  // A late receipt frees its readings like any other. Only a fresh one is believed about the time and the database.
  void on_receipt(const Reply& reply) {
    if (!reply.has_range()) return;
    const SeqRange range = reply.range();
    for (LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      if (lane->journal_.stream() != reply.stream) continue;
      for (Flight& flight : flights_) {
        if (flight.lane == lane && flight.range.first == range.first && flight.range.last == range.last &&
            flight.request.is_answered_by(id_of(reply.token), now_ms())) {
          land(flight, reply);
        }
      }
      free(*lane, range);
    }
  }

  void on_puback(uint32_t tag) {
    for (Flight& flight : flights_) {
      if (!frees_on_puback_ || !flight.request.is_answered_by(tag, now_ms())) continue;
      land(flight, Reply());
      free(*flight.lane, flight.range);
    }
  }

  // How many seqs are pending, or have to be sent again.
  uint32_t outstanding() const {
    uint32_t count = 0;
    for (const LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) count += lane->outstanding();
    return count;
  }

  // While connected: there is nothing to send, and no answer to wait for.
  bool is_idle() const {
    for (const LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      if (lane->wants_through_) return false;
    }
    return outstanding() == 0 && !wants_time_ && flights_[0].request.id == 0 && flights_[1].request.id == 0;
  }

  bool is_unanswered() const {
    for (const LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      if (lane->silences_ != 0) return true;
    }
    return false;
  }

  // This connection has moved enough of a backlog to count as a good one.
  bool has_made_headway() const { return drained_batches_ >= 3; }

 private:
  struct Flight {
    Request request;
    LaneBase* lane = nullptr;
    SeqRange range = SeqRange();
    uint32_t prefix = 0;  // the lane's delivered prefix when this was sent
    uint32_t lost = 0;
    bool untimed = false;  // it went without the time that it was waiting for
  };

  const Pace& pace() const { return uplink_.config().pace; }
  uint32_t now_ms() const { return timebase_.clock.now_ms(); }
  Flight& flight_of(Traffic traffic) { return flights_[static_cast<size_t>(traffic)]; }

  uint64_t next_token() {
    if (++last_id_ == 0) ++last_id_;
    return uint64_t{nonce_} << 32 | last_id_;
  }

  uint32_t id_of(uint64_t token) const { return token >> 32 == nonce_ ? static_cast<uint32_t>(token) : 0; }

  bool needs_time() const {
    const Clock& clock = timebase_.clock;
    bool needed = wants_time_ && clock.needs_sync_for(clock.now());
    for (const LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      needed = needed || (lane->pending() != 0 && clock.needs_sync_for(lane->journal_.top_stamp()));
    }
    return needed;
  }

  // The lane that last timed out goes last, so that one which the broker will not take cannot hold up the others.
  bool send(Traffic traffic) {
    if (flight_of(traffic).request.id != 0 || !pacer_.may_send(traffic, now_ms())) return false;
    bool outranked = false;
    for (LaneBase* lane = lanes_; lane != nullptr; lane = lane->next_) {
      if (lane != shunned_ && send_from(*lane, traffic, outranked)) return true;
      outranked = outranked || (lane != shunned_ && lane->pending() != 0);
    }
    return shunned_ != nullptr && send_from(*shunned_, traffic, false);
  }

  bool send_from(LaneBase& lane, Traffic traffic, bool outranked) {
    const bool is_live = traffic == Traffic::live;
    const Flight& other = flight_of(is_live ? Traffic::backlog : Traffic::live);
    const bool is_busy = other.request.id != 0 && other.lane == &lane;
    const SeqRange in_flight = is_busy ? other.range : SeqRange();
    SeqRange range = is_live ? plan_live(lane, in_flight, outranked) : plan_backlog(lane, in_flight);
    if (range.count() == 0 && !(is_live && lane.wants_through_ && lane.pending() == 0 && !is_busy)) return false;
    // After a time-out, knock with an empty batch. Late receipts come in ahead of its answer, so nothing that got
    // through is sent twice, and an absent receiver's queue does not fill with copies. Every fourth try carries
    // readings anyway.
    if (((answers_knocks_ && lane.silences_ % 4 != 0) || knock_first_) && !frees_on_puback_) {
      if (is_busy) return false;
      range = SeqRange{lane.receipted_.prefix() + 1, lane.receipted_.prefix()};
    }
    launch(flight_of(traffic), lane, range);
    return true;
  }

  // All that is new, if it fits a batch; otherwise the newest reading alone, and the rest becomes backlog.
  SeqRange plan_live(const LaneBase& lane, SeqRange in_flight, bool outranked) const {
    const uint32_t covered = larger(lane.receipted_.top(), in_flight.last);
    const uint32_t head = larger(lane.sendable_head(), covered);
    const SeqRange fresh = {covered + 1, head};
    // Jumping forgets the live range, and that costs a resend, so a live stream that is merely fast runs on unbroken.
    const bool may_jump = lane.has_fallen_behind_ || !lane.receipted_.has_island();
    return may_jump && fresh.count() > (outranked ? 1 : pacer_.batch_size()) ? SeqRange{head, head} : fresh;
  }

  // What the database has lost comes first: unlike pending readings, it is not safe from being overwritten.
  static SeqRange plan_backlog(const LaneBase& lane, SeqRange in_flight) {
    const Coverage& receipted = lane.receipted_;
    if (lane.replay_from_ != 0) return SeqRange{lane.replay_from_, receipted.prefix()};
    const uint32_t end = receipted.has_island() ? receipted.island().first : in_flight.first;
    return SeqRange{receipted.prefix() + 1, larger(end, receipted.prefix() + 1) - 1};
  }

  void launch(Flight& flight, LaneBase& lane, SeqRange wanted) {
    JsonWriter json = uplink_.compose_batch(lane.options_.name);
    flight.untimed = needs_time();
    const uint32_t expiry_s = fill(flight, lane, wanted, json);
    flight.request.timeout.start(timebase_.advance(), pacer_.timeout_ms());
    flight.lane = &lane;
    flight.prefix = lane.receipted_.prefix();
    lane.wants_through_ = false;
    if (!flight.untimed && flight.range.count() != 0) lane.sent_.add(flight.range);
    const bool is_unreadable = flight.range.count() == 0 && wanted.count() != 0;
    if (is_unreadable || !uplink_.publish_batch(json, expiry_s, frees_on_puback_ ? last_id_ : 0)) fail(flight);
  }

  uint32_t fill(Flight& flight, LaneBase& lane, SeqRange wanted, JsonWriter& json) {
    BatchBuilder builder(lane, uplink_.config().encoder, json);
    // This batch may wait in the broker for a receiver that knows the time, and a guess would keep out a better one.
    if (flight.untimed && lane.silences_ != 0 && !frees_on_puback_) builder.withhold_guesses();
    flight.range = builder.build(wanted, pacer_.batch_size(), next_token());
    flight.request.id = last_id_;
    flight.lost = builder.lost();
    return builder.expiry_s();
  }

  void fail(Flight& flight) {
    flight.request.id = 0;
    if (flight.range.count() != 0) pacer_.shrink(pace());
    pacer_.be_patient(pace());
    pacer_.pause(pace(), now_ms(), timebase_.board.entropy());
    LaneBase& lane = *flight.lane;
    lane.silences_ = static_cast<uint8_t>(lane.silences_ % 4 + 1);
    lane.has_fallen_behind_ = true;
    shunned_ = &lane;
    knock_first_ = false;
    subscribed_ = false;  // an application may have reconnected between two polls
  }

  // The flight was answered in time.
  void land(Flight& flight, const Reply& reply) {
    LaneBase& lane = *flight.lane;
    const uint32_t round_trip_ms = flight.request.timeout.elapsed_ms(now_ms());
    time_.learn(reply, flight.request, timebase_.clock);
    flight.request.id = 0;
    lane.silences_ = 0;
    knock_first_ = false;
    if (flight.range.count() == 0 || reply.through != Reply::absent) answers_knocks_ = true;
    if (flight.range.count() != 0) {
      const Traffic traffic = &flight == flights_ ? Traffic::live : Traffic::backlog;
      pacer_.on_receipt(pace(), traffic, now_ms(), round_trip_ms, timebase_.board.entropy());
      if (traffic == Traffic::live) lane.has_fallen_behind_ = false;
      if (traffic == Traffic::backlog && !has_made_headway()) ++drained_batches_;
      shunned_ = nullptr;
      // If the receipt has brought the time, the batch goes again and the database takes the better times.
      if (flight.untimed && !needs_time()) return;
      lane.sent_.add(flight.range);
      lane.lost_ += flight.lost;
    }
    follow_through(lane, flight, reply.through);
  }

  static void follow_through(LaneBase& lane, const Flight& flight, uint64_t through) {
    const bool was_replay = flight.range.count() != 0 && flight.range.last <= flight.prefix;
    // A receiver whose `through` does not move for what it has just receipted would be sent the same gap for ever.
    if (was_replay && through >= flight.range.first - 1 && through < flight.range.last) lane.trusts_through_ = false;
    if (!lane.trusts_through_ || through >= flight.prefix) {
      lane.replay_from_ = 0;
    } else if (was_replay || lane.replay_from_ == 0) {
      lane.replay_from_ = static_cast<uint32_t>(through) + 1;
    }
    // Readings that were receipted ahead of the backlog have yet to be seen in `through`.
    lane.wants_through_ = lane.trusts_through_ && flight.range.count() != 0 && through < lane.receipted_.top();
  }

  static void free(LaneBase& lane, SeqRange range) {
    if (range.count() == 0 || !lane.sent_.contains(range)) return;
    lane.receipted_.add(range);
    lane.sent_.add(SeqRange{1, lane.receipted_.prefix()});
    lane.journal_.release(lane.receipted_.prefix());
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  bool subscribed_ = false;
  bool wants_time_ = false;
  bool has_more_ = false;
  bool answers_knocks_ = false;  // the receiver is one that receipts empty batches
  bool knock_first_ = false;     // a time request went unanswered, and a receipt may bring the time
  bool frees_on_puback_ = false;
  uint8_t drained_batches_ = 0;
  LaneBase* lanes_ = nullptr;
  LaneBase* shunned_ = nullptr;
  uint32_t nonce_ = 0;
  uint32_t last_id_ = 0;
  TimeRequests time_;
  Pacer pacer_;
  Flight flights_[2];  // by Traffic
};

}  // namespace detail
}  // namespace larder
