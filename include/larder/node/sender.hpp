// Runs the delivery state machine: tells it what happens, and builds and publishes the batches that it asks for.
#pragma once

#include "../delivery/delivery.hpp"
#include "../forward/reply.hpp"
#include "batch_builder.hpp"
#include "lane_parts.hpp"
#include "schedule.hpp"

namespace larder {
namespace detail {

class Sender {
 public:
  // What is kept through deep sleep.
  struct Memory {
    Schedule::Memory schedule;
    KnownShapes shapes;
    // The rest is of one lane: the first in which readings are failing, or that had no room to record its receipts.
    uint32_t stream;
    uint32_t rest_began_ms;
    Obstacle obstacle;
    SeqRange done[SeqLedger::max_runs - 1];
  };

  [[gnu::always_inline]] Sender(const Uplink& uplink, Timebase& timebase)
      : uplink_(uplink), timebase_(timebase), schedule_(uplink, timebase) {}

  Lanes lanes() const { return Lanes(delivery_.lanes()); }

  // Does nothing to a lane that is here already.
  void add(LaneParts& lane) {
    is_subscribed_ = false;  // its topic may be new
    for (const LaneParts& other : lanes()) {
      if (&other == &lane) return;
    }
    delivery_.add(lane);
  }

  void free_on_puback() { delivery_.free_on_puback(); }
  bool frees_without_receipts() const { return has_own_backend && delivery_.backend() == Delivery::Backend::pubacks; }

  // Once the lanes' journals are open.
  void start() {
    nonce_ = timebase_.entropy();
    close();
    schedule_.start();
    for (LaneParts& lane : lanes()) start_lane(lane);
  }

  Memory remember() const {
    Memory memory = {schedule_.remember(outstanding() != 0), shapes_, 0, 0, Obstacle(), {}};
    for (const LaneParts& lane : lanes()) {
      if (!lane.obstacle().is_in_use() && lane.store.journal().unsaved() == 0) continue;
      memory.stream = static_cast<uint32_t>(lane.store.journal().stream());
      memory.rest_began_ms = lane.rest_began_ms;
      memory.obstacle = lane.obstacle();
      for (size_t i = 0; i < SeqLedger::max_runs - 1; ++i) memory.done[i] = lane.ledger().run(i);
      break;
    }
    return memory;
  }

  void recall(const Memory& memory) {
    schedule_.recall(memory.schedule);
    shapes_ = memory.shapes;
    for (LaneParts& lane : lanes()) {
      if (memory.stream != static_cast<uint32_t>(lane.store.journal().stream())) continue;
      for (const SeqRange& run : memory.done) lane.set_done(run);
      lane.store.journal().release(lane.release());
      lane.recall(memory.obstacle);
      lane.rest_began_ms = memory.rest_began_ms;
    }
  }

  // What happens.

  void on_connected() {
    schedule_.on_connected();
    delivery_.on_connected();
    is_subscribed_ = false;
    backlog_batches_ = 0;
  }

  // A broker may hang up on a message that is too large for it, or on a topic that it forbids. The batch most likely
  // to be that one is a reading that is being tried again, or else the oldest.
  void on_connection_lost() {
    size_t blamed = no_slot;
    for (int pass = 0; pass < 2 && blamed == no_slot; ++pass) {
      blamed = flights().oldest([this, pass](size_t slot) {
        return pass != 0 || flights()[slot].send.range.first <= flights()[slot].send.lane->obstacle().top();
      });
    }
    schedule_.on_connection_lost();
    if (blamed != no_slot) fail(blamed, true);
    close();
  }

  // The connection was ended on purpose.
  void close() {
    delivery_.on_disconnected();
    second_receipt_id_ = 0;
  }

  // A time-out that has grown longer than a wake would never end, and a reading that is dropped would never fail.
  void on_wake_over() {
    fail_each([this](size_t slot) {
      return flights()[slot].send.range.count() == 1 && schedule_.is_past_usual_timeout(slot);
    });
  }

  void on_subscribed() { is_subscribed_ = true; }

  // Has each lane that falls idle ask how far the database goes.
  void check_in() {
    delivery_.check_in();
    refusals().for_each_untold(
        [](const Refusals& /*lane*/, RefusalNote& note) { note.state = RefusalNote::State::owed; });
    has_more_ = has_checked_in_ = true;
  }

  // True once after each check_in(), for lanes that are not here just now.
  bool take_check_in() {
    const bool had = has_checked_in_;
    has_checked_in_ = false;
    return had;
  }

  void probe_first() { delivery_.probe_first(); }

  // How long ago the batch went that `reply` answers; never_ms if it answers none in time.
  uint32_t round_trip_ms(const Reply& reply) const {
    const uint32_t id = id_in(reply);
    const size_t slot = id == 0 ? no_slot : flights().find(id);
    return slot == no_slot || schedule_.has_timed_out(slot) ? never_ms : schedule_.elapsed_ms(slot);
  }

  // True if it answers a batch of readings in time.
  bool on_receipt(const Reply& reply) {
    if (reply.lacks_shape) send_again_with_shapes(id_in(reply));
    for (LaneParts& lane : lanes()) {
      if (reply.has_range() && lane.store.journal().stream() == reply.stream)
        return take_receipt(lane, Receipt{reply.range, id_in(reply), reply.through}, reply);
    }
    return false;
  }

  // `name` is a PUBACK's tag, or an echo's checksum. Two messages may have the same bytes, and then the older counts.
  // True if it answers a batch of readings in time.
  bool on_broker_answer(uint32_t name) {
    const size_t slot = flights().oldest([this, name](size_t each) { return cargo_[each].name == name; });
    if (slot == no_slot) return false;
    const Flight flight = flights()[slot];
    LaneParts& lane = LaneParts::of(*flight.send.lane);
    const bool is_in_time = take_receipt(lane, Receipt{flight.send.range, flight.id, no_through}, Reply());
    // An echo may be that of an earlier try, so what was sent last counts too.
    if (is_plain()) lane.repeat_newest_after(smaller(flight.send.range.last, lane.last_sent));
    return is_in_time;
  }

  // What to do.

  // Messages that are no batch share the broker's limit on the rate.
  bool may_publish() const { return schedule_.spacing_ms() == 0; }

  // Where messages are scarce, a short wake must not be spent on saying that it is awake.
  bool may_announce() const { return may_publish() && (outstanding() == 0 || !schedule_.are_messages_precious()); }
  void on_published() { schedule_.on_message(); }

  // Lets the journals reuse what has its receipt.
  void release() {
    for (LaneParts& lane : lanes()) lane.store.journal().release(lane.release());
  }

  // While connected, before send_next().
  void check_timeouts() {
    has_more_ = false;
    fail_what_timed_out();
  }

  // Publishes one message at most. While the node `waits` for something else, only an alarm may go, and that only if a
  // receipt will follow.
  void send_next(bool waits) {
    for (LaneParts& lane : lanes()) {
      const RefusalNote* const note = untold_refusals(lane);
      const bool owes_refusals =
          note != nullptr && note->state == RefusalNote::State::owed && !frees_without_receipts();
      lane.store.prepare_to_send(owes_refusals);
      if (owes_refusals && lane.store.journal().chain().has_sector()) lane.ask_for_receipt();
      lane.on_appended(lane.store.sendable_head());
      if (is_plain()) lane.keep_in_order();
      lane.try_again_if_due(now_ms());
    }
    Allowance allowed = schedule_.allowance();
    if (waits) {
      allowed.live = allowed.backlog = false;
      allowed.urgent = allowed.urgent && !frees_without_receipts();
    }
    // A new alarm does not wait out the time-out of one that was probably lost.
    fail_each([this](size_t slot) { return delivery_.holds_up_urgent(slot) && schedule_.is_overdue(slot); });
    const Send send = delivery_.next(allowed);
    if (send.lane == nullptr) return;
    publish_batch(send);
    has_more_ = true;
  }

  // Just after send_next(): how long until there is something to do.
  uint32_t quiet_ms() const {
    uint32_t quiet = second_receipt_id_ == 0 ? never_ms : second_receipt_.remaining_ms(now_ms());
    for (const LaneParts& lane : lanes()) quiet = smaller(quiet, lane.rest_ms(now_ms()));
    return has_more_ || (has_more_lanes && has_checked_in_) ? 0 : smaller(quiet, schedule_.quiet_ms(flights()));
  }

  // How it is going.

  // How many seqs are pending, or have to be sent again.
  uint32_t outstanding() const {
    uint32_t count = 0;
    for (const LaneParts& lane : lanes()) count += lane.outstanding();
    return count;
  }

  // A busy node always has readings on their way, and those are no backlog.
  bool has_backlog() const {
    for (const LaneParts& lane : lanes()) {
      const bool keeps_up = is_connected() && lane.state() == LaneState::keeping_up && !lane.ledger().has_gaps();
      if (lane.outstanding() > (keeps_up ? uplink_.config().pace.max_batch : 0U)) return true;
    }
    return false;
  }

  // While connected: there is no answer to wait for, and nothing to send but what waits for its next round.
  bool is_idle() const {
    for (const LaneParts& lane : lanes()) {
      if (!lane.has_sent_all(lane.store.journal().head()) || lane.rest_ms(now_ms()) == 0 || lane.wants_probe())
        return false;
    }
    return second_receipt_id_ == 0 && flights().is_empty();
  }

  const RefusalLog& refusals() { return timebase_.clock().refusals(); }
  bool is_subscribed() const { return is_subscribed_; }
  uint32_t timeout_ms() const { return schedule_.timeout_ms(); }
  bool has_in_flight() const { return !flights().is_empty(); }
  bool has_in_flight(const LaneParts& lane) const { return flights().count_of(lane) != 0; }

  bool is_unanswered() const {
    for (const LaneParts& lane : lanes()) {
      if (detail::is_unanswered(lane.state())) return true;
    }
    return false;
  }

  // This connection has moved enough of a backlog to count as a good one.
  bool has_made_headway() const { return backlog_batches_ >= 3; }

 private:
  // What a flight's batch held, beyond what delivery knows.
  struct Cargo {
    uint32_t lost;  // seqs
    uint32_t name;  // by which the broker would answer
  };

  // The time-out is measured by the quickest database, and says little of the other.
  static constexpr uint32_t least_second_wait_ms = 15000;

  static void start_lane(LaneParts& lane) {
    lane.start(lane.store.journal().delivered());
    lane.on_appended(lane.store.sendable_head());
  }

  const Flights& flights() const { return delivery_.flights(); }
  bool is_connected() const { return delivery_.link() != Delivery::Link::down; }
  bool is_plain() const { return uplink_.config().encoder.is_plain(); }
  uint32_t now_ms() const { return timebase_.now_ms(); }

  // A token is a transmission's id plus this run's nonce, so an answer from before a reboot is not taken for fresh.
  uint32_t token_of(uint32_t id) const { return nonce_ + id; }
  uint32_t id_in(const Reply& reply) const {
    const uint32_t id = static_cast<uint32_t>(reply.token) - nonce_;
    return reply.token >> 32 == 0 && id <= delivery_.last_id() ? id : 0;
  }

  void send_again_with_shapes(uint32_t id) {
    const size_t slot = id == 0 ? no_slot : flights().find(id);
    // With two databases, the one that asks may be the slower.
    if (id != 0) shapes_.on_asked();
    if (slot != no_slot) delivery_.on_refused(slot);
    has_more_ = true;
  }

  [[gnu::noinline]] void publish_batch(Send send) {
    LaneParts& lane = LaneParts::of(*send.lane);
    const uint32_t id = delivery_.new_id();
    BatchWriter writer(uplink_.config().encoder, uplink_.compose_batch(lane.store.options()),
                       lane.store.journal().stream(), token_of(id), send.range.first,
                       larger(lane.head(), send.range.last), shapes_);
    writer.name_children_by(uplink_.config().child_key);
    writer.limit_to(uplink_.payload_within(schedule_.max_message(), writer.sink()),
                    uplink_.payload_within(uplink_.limits().max_message, writer.sink()));
    BatchBuilder builder(lane.store, timebase_.clock(), writer, schedule_.batch_size());
    if (send.purpose == Purpose::declare) {
      writer.add_loss(send.range.last, "undeliverable");
    } else {
      builder.add_up_to(send.range.last);
    }
    lane.was_last_oversize = builder.is_oversize();
    lane.last_sent = writer.range().last;
    if (is_plain() && writer.records() == 0 && writer.lost() != 0) {
      lane.lost += writer.lost();
      return lane.set_done(writer.range());  // no message can say so
    }
    timebase_.advance();
    tell_of_refusals(lane, writer, id);
    writer.close(uplink_.names("/up/data/", lane.store.options().name));
    const uint32_t name = uplink_.hears_echoes() ? uplink_.checksum(writer.sink()) : id;
    hand_to_client(send, id, writer, Cargo{writer.lost(), name}, builder.expiry_s());
  }

  RefusalNote* untold_refusals(const LaneParts& lane) {
    Refusals* const found = refusals().of(lane.store.label());
    return found != nullptr ? found->untold() : nullptr;
  }

  void tell_of_refusals(const LaneParts& lane, BatchWriter& writer, uint32_t id) {
    RefusalNote* const note = untold_refusals(lane);
    if (note == nullptr) return;
    const uint16_t note_id = static_cast<uint16_t>(note->id[0] | note->id[1] << 8);
    const bool is_in = writer.add_refusal(Refusal{note->after, note->until, note->count, note->cause, note_id});
    note->state = is_in ? RefusalNote::State::sent : RefusalNote::State::grown;
    refusals_id_ = id;
    refusals_sent_ = note;
  }

  // The batch counts as in flight from here on, even if it fails at once.
  [[gnu::always_inline]] void hand_to_client(Send send, uint32_t id, const BatchWriter& writer, const Cargo& cargo,
                                             uint32_t expiry_s) {
    const bool is_built = send.range.is_empty() || !writer.range().is_empty();
    const bool others_fly = !flights().is_empty();
    send.range = writer.range();
    const size_t slot = delivery_.on_sent(send, id, cargo.lost == 0);
    cargo_[slot] = cargo;
    schedule_.on_batch(slot, send.traffic, uplink_.packet_overhead(writer.sink()) + writer.sink().size(),
                       writer.was_cut());
    if (!is_built) return fail(slot, false);
    const uint32_t tag = frees_without_receipts() && !uplink_.hears_echoes() ? id : 0;
    if (uplink_.publish_batch(writer.sink(), expiry_s, tag, uplink_.config().encoder.retain)) return;
    if (!others_fly) return fail(slot, false);
    delivery_.on_refused(slot);
    schedule_.on_refused(flights().count(Traffic::backlog));
  }

  // True if it answers a batch of readings in time.
  bool take_receipt(LaneParts& lane, const Receipt& receipt, const Reply& reply) {
    fail_what_timed_out();
    if (receipt.id == second_receipt_id_) second_receipt_id_ = 0;
    const size_t slot = delivery_.slot_answered_by(lane, receipt);
    if (slot != no_slot) {
      take_answer(slot, reply);
      lane.lost += cargo_[slot].lost;
    }
    if (delivery_.on_receipt(lane, receipt)) {
      delivery_.check_in();  // what the database lacks of one lane, it may lack of the others
      has_checked_in_ = true;
    }
    release();
    return slot != no_slot && !receipt.range.is_empty();
  }

  // What only a receipt that comes in time is believed about.
  void take_answer(size_t slot, const Reply& reply) {
    const Flight& flight = flights()[slot];
    schedule_.on_answer(slot, flight);
    if (flight.id == refusals_id_ && refusals_sent_->state == RefusalNote::State::sent) {
      refusals_sent_->state = RefusalNote::State::told;
      timebase_.clock().want_refusals_saved();
    }
    if (!flight.send.range.is_empty()) shapes_.on_receipt();
    if (flight.send.traffic == Traffic::backlog && !flight.send.range.is_empty() && !has_made_headway())
      ++backlog_batches_;
    // The other database's receipt may show that it lacks readings, so a node must not sleep through it.
    second_receipt_id_ = reply.tells_of_others ? flight.id : 0;
    second_receipt_.start(now_ms(), larger(schedule_.timeout_ms(), uint32_t{least_second_wait_ms}));
  }

  [[gnu::noinline]] void fail_what_timed_out() {
    fail_each([this](size_t slot) { return schedule_.has_timed_out(slot); });
    if (second_receipt_.is_due(now_ms())) second_receipt_id_ = 0;
  }

  template <class Test>
  [[gnu::always_inline]] void fail_each(Test has_failed) {
    for (size_t slot = 0; slot < max_flights; ++slot) {
      if (flights().is_open(slot) && has_failed(slot)) fail(slot, false);
    }
  }

  void fail(size_t slot, bool with_connection) {
    const Flight flight = flights()[slot];
    const bool was_all_well = !flight.send.lane->obstacle().is_present();
    if (!delivery_.on_failure(slot)) return;
    // The drops that led up to the first reading that is passed over were probably for that reading.
    if (was_all_well && flight.send.lane->obstacle().is_present()) schedule_.forget_spacing();
    schedule_.on_failure(slot, flight, with_connection);
    is_subscribed_ = false;  // an application may have reconnected between two polls
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  bool is_subscribed_ = false;
  bool has_more_ = false;  // the next poll may have something to send
  bool has_checked_in_ = false;
  uint8_t backlog_batches_ = 0;  // receipted on this connection, up to 3
  uint32_t nonce_ = 0;
  uint32_t refusals_id_ = 0;  // of the last batch that told of any
  RefusalNote* refusals_sent_ = nullptr;
  uint32_t second_receipt_id_ = 0;  // the id of a batch that a second database has yet to answer
  Timer second_receipt_;
  KnownShapes shapes_;
  Cargo cargo_[max_flights] = {};
  Delivery delivery_;
  Schedule schedule_;
};

}  // namespace detail
}  // namespace larder
