// Sends a node's readings to a backend that has no receipts. The broker's PUBACK, or its echo, frees each message.
#pragma once

#include "../node/batch_builder.hpp"
#include "retained_wait.hpp"
#include "topics.hpp"

namespace larder {
namespace detail {

class PlainSender {
 public:
  // A node calls through these, so firmware that never asks for them links none of this.
  struct Calls {
    Status (*set_up)(PlainSender&);         // after Uplink::configure(). Returns ok, or what is wrong with the settings
    bool (*keep_subscribed)(PlainSender&);  // false while nothing may be sent
    void (*poll)(PlainSender&, bool waits);
    bool (*on_message)(PlainSender&, const char* topic, const void* payload, size_t size);  // true if it was an echo
    void (*on_answer)(PlainSender&, uint32_t name);  // a PUBACK's tag, or an echo's checksum
  };

  PlainSender(Uplink& uplink, Timebase& timebase, Flow& flow) : uplink_(uplink), timebase_(timebase), flow_(flow) {}

  const Calls* use(bool hears_echoes) {
    static constexpr Calls calls = {&set_up, &keep_subscribed, &poll, &on_message, &on_answer};
    if (hears_echoes) uplink_.expect_echoes();
    flow_.probes = 0;
    return &calls;
  }

  bool hears_echoes() const { return uplink_.has_echoes(); }
  uint32_t quiet_ms() const { return retained_.quiet_ms(timebase_.now_ms()); }

 private:
  static Status set_up(PlainSender& self) {
    const Encoder& encoder = self.uplink_.config().encoder;
    if (!self.uplink_.speaks_larder()) Uplink::tell_of_own_topics(self.uplink_);
    if (encoder.is_plain && encoder.keys.size() > PlainKeys::max_size) return Status::keys_too_long;
    if (!is_topic_or_null(encoder.history_topic) || self.shares_a_topic()) return Status::bad_topic;
    if (encoder.is_plain)
      self.uplink_.make_plain(&write_longer_topic, encoder.keys.size() + PlainKeys::max_values_size);
    return self.hears_echoes() && self.uplink_.speaks_larder() ? Status::echo_needs_topic : Status::ok;
  }

  static bool keep_subscribed(PlainSender& self) {
    Flow& flow = self.flow_;
    const Encoder& encoder = self.uplink_.config().encoder;
    const bool may_hear_old_copy = self.hears_echoes() && encoder.retain && encoder.keys.seq == nullptr;
    const uint32_t now_ms = self.timebase_.now_ms();
    if (!flow.is_subscribed && !(may_hear_old_copy && flow.flights().in_flight() != 0)) {
      flow.is_subscribed = self.subscribe();
      if (may_hear_old_copy) self.retained_.start(flow.lanes().count(), now_ms, flow.timeout_ms());
    }
    return !may_hear_old_copy || (flow.is_subscribed && self.retained_.remaining_ms(now_ms) == 0);
  }

  static void poll(PlainSender& self, bool waits) {
    for (LaneParts& lane : self.flow_.lanes()) {
      lane.follow_journal();
      // A consumer may keep only the last value, so the newest goes ahead of the others only if they go elsewhere.
      if (self.is_plain() && lane.head() - lane.ledger().done_through() > 1)
        lane.add_to_backlog(lane.head() - (self.has_history() ? 1 : 0));
      // A full lane has no new readings to show that the link works, so the connection has to show it.
      if (lane.is_full() && lane.obstacle().is_resting()) lane.on_link_answered();
    }
    const Send send = self.flow_.next(waits && self.may_get_the_time());
    if (send.lane != nullptr) self.publish(self.has_history() ? self.newest_before(send) : send);
  }

  static bool on_message(PlainSender& self, const char* topic, const void* payload, size_t size) {
    for (const LaneParts& lane : self.flow_.lanes()) {
      const LaneOptions& options = lane.store.options();
      const bool is_own = self.hears_echoes() && (state_topic(self.uplink_, options).is(topic) ||
                                                  history_topic(self.uplink_, options).is(topic));
      if (!is_own) continue;
      on_answer(self, echo_checksum(topic, payload, size));
      return true;
    }
    return false;
  }

  // Two messages may have the same bytes, and then the older counts.
  static void on_answer(PlainSender& self, uint32_t name) {
    self.timebase_.advance();
    self.retained_.on_message();
    const size_t slot = self.flow_.flights().find(name);
    if (slot == no_slot) return self.flow_.on_late_answer(self.flow_.has_timed_out());
    const Flight flight = self.flow_.flights()[slot];
    LaneParts& lane = LaneParts::of(*flight.send.lane);
    self.flow_.on_receipt(lane, Receipt{flight.send.range, flight.id, no_through}, slot);
    // After an older reading, the newest goes again. An echo may be that of an earlier try, so the last sent counts
    // too.
    uint32_t& losses_from = lane.leftovers.losses_from;
    if (flight.send.range.last >= losses_from) losses_from = 0;
    const uint32_t newest = losses_from != 0 ? losses_from - 1 : lane.ledger().top();
    if (self.is_plain() && !self.has_history() && smaller(flight.send.range.last, lane.last_sent) < newest)
      lane.send_again(newest - 1, 1);
    // Only now, so that the newest is still pending after a sleep or a power cut.
    lane.free_receipted();
  }

  bool is_plain() const { return uplink_.config().encoder.is_plain; }

  // In time to be of use. Where nobody can be asked, a device that has never had the time has no source to wait for.
  bool may_get_the_time() const {
    if (is_plain() && uplink_.config().encoder.keys.ts == nullptr) return false;
    return uplink_.hears_receipts() || timebase_.clock().best().newest.stamp != 0;
  }

  bool has_history() const { return uplink_.config().encoder.history_topic != nullptr; }

  // Whether old readings would go where some lane's newest does.
  bool shares_a_topic() const {
    const Encoder& encoder = uplink_.config().encoder;
    if (!has_history() || !is_plain()) return false;
    for (const LaneParts& lane : flow_.lanes()) {
      if (state_topic(uplink_, lane.store.options()).is(encoder.history_topic)) return true;
    }
    return strcmp(encoder.history_topic, encoder.topic) == 0;
  }

  bool subscribe() const {
    for (const LaneParts& lane : flow_.lanes()) {
      if (hears_echoes() && !subscribe_to_echoes(lane.store.options())) return false;
    }
    return uplink_.subscribe();
  }

  bool subscribe_to_echoes(const LaneOptions& lane) const {
    return uplink_.subscribe_to(state_topic(uplink_, lane)) &&
           (!has_history() || uplink_.subscribe_to(history_topic(uplink_, lane)));
  }

  // After a failure the newest reading, if that was among the missed, goes again before the history does. It has only
  // two such tries, since it may be what fails.
  Send newest_before(const Send& send) const {
    const LaneProgress& lane = *send.lane;
    const bool is_owed = !lane.ledger().gap_after(lane.head() - 1, lane.head()).is_empty() &&
                         flow_.flights().newest_of(lane, Traffic::live) == nullptr;
    if (send.purpose != Purpose::readings || !is_owed || lane.misses() - 1U > 1) return send;
    return Send{send.lane, SeqRange{lane.head(), lane.head()}, Traffic::live, Purpose::readings};
  }

  // The seqs of appends that power cut short were never readings.
  [[gnu::noinline]] static bool is_newest(const Journal& journal, uint32_t seq) {
    JournalReader reader(journal, seq + 1);
    JournalItem item;
    while (reader.next(item, nullptr, 0)) {
      if (item.gap != Gap::torn) return false;
    }
    return true;
  }

  // No message can say that these are lost.
  static void skip(LaneParts& lane, SeqRange lost) {
    const uint32_t top = lane.ledger().top();
    uint32_t& losses_from = lane.leftovers.losses_from;
    if (lost.last > top && (losses_from == 0 || lost.first != top + 1)) losses_from = lost.first;
    lane.lost += lost.count();
    lane.set_done(lost);
  }

  JsonWriter compose(const LaneOptions& lane, bool is_history) const {
    if (!is_plain()) return uplink_.compose_batch(lane);
    return uplink_.compose_on(is_history ? history_topic(uplink_, lane) : state_topic(uplink_, lane));
  }

  void publish(const Send& send) {
    LaneParts& lane = LaneParts::of(*send.lane);
    const bool is_history = has_history() && !is_newest(lane.store.journal(), send.range.first);
    const uint32_t id = flow_.flights().next_id();
    KnownShapes shapes;  // nobody can ask for one, so each batch brings its own
    BatchBuilder batch(uplink_, timebase_, flow_, send, compose(lane.store.options(), is_history), id, shapes,
                       TooLarge::declare);
    batch.fill(is_plain() ? 1 : flow_.batch_size());
    const BatchWriter& writer = batch.writer();
    if (is_plain() && writer.records() == 0 && writer.lost() != 0) return skip(lane, writer.range());
    batch.close();
    batch.publish(hears_echoes() ? uplink_.checksum(writer.sink()) : id, hears_echoes() ? 0 : id,
                  uplink_.config().encoder.retain && !is_history);
  }

  Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  RetainedWait retained_;
};

}  // namespace detail
}  // namespace larder
