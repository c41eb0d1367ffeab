// Takes the receipts of a node's batches, and releases from the journal the readings that they name.
#pragma once

#include "../forward/known_shapes.hpp"
#include "../forward/reply.hpp"
#include "flow.hpp"

namespace larder {
namespace detail {

class Receipts {
 public:
  Receipts(const Uplink& uplink, Timebase& timebase, Flow& flow) : uplink_(uplink), timebase_(timebase), flow_(flow) {}

  // Even one that is late or repeated counts for its range.
  void take(const Reply& reply) {
    const uint32_t id = id_in(reply);
    size_t slot = slot_of(reply);
    if (id == second_receipt_id_) second_receipt_.stop();
    // With two databases, the one that asks may be the slower.
    if (reply.lacks_shape && id != 0) shapes_.on_asked();
    if (reply.lacks_shape && slot != no_slot) flow_.send_again(slot);
    for (LaneParts& lane : flow_.lanes()) {
      if (!reply.has_range() || lane.store.journal().stream() != reply.stream) continue;
      if (slot != no_slot && !take_answer(flow_.flights()[slot], lane, reply)) slot = no_slot;
      flow_.on_receipt(lane, Receipt{reply.range, id, reply.through}, slot);
      return lane.free_receipted();  // hands LaneProgress::release() to JournalBase::release()
    }
  }

  KnownShapes& shapes() { return shapes_; }

  void start() {
    nonce_ = timebase_.entropy();
    close();
  }

  void close() { second_receipt_.stop(); }

  // If the other database's receipt has gone with it, the node stays awake to connect and ask again.
  void on_connection_lost() {
    if (second_receipt_ms() != 0) second_receipt_.restart(timebase_.now_ms());
  }

  // A token is a transmission's id plus this run's nonce, so an answer from before a reboot is not taken for fresh.
  uint32_t next_token() const { return nonce_ + flow_.flights().next_id(); }

  // The next batch may tell of these refusals.
  void await_for(RefusalNote& note) {
    refusals_token_ = next_token();
    refusals_sent_ = &note;
  }

  // How long ago the batch went that `reply` answers; never_ms if it answers none in time.
  uint32_t round_trip_ms(const Reply& reply) const {
    const size_t slot = slot_of(reply);
    return slot == no_slot ? never_ms : flow_.elapsed_ms(slot);
  }

  // The other database's receipt may show that it lacks readings, so a node must not sleep through it.
  uint32_t second_receipt_ms() const { return second_receipt_.remaining_ms(timebase_.now_ms()); }

  // A database that misses one part of a reading can use none of the later ones, so the slower sets their pace.
  bool awaits_second_for_part() const { return flow_.was_part_answered && second_receipt_ms() != 0; }

 private:
  // The time-out is measured by the quickest database, and says little of the other.
  static constexpr uint32_t least_second_wait_ms = 15000;

  uint32_t id_in(const Reply& reply) const {
    const uint32_t id = static_cast<uint32_t>(reply.token) - nonce_;
    return reply.token >> 32 == 0 && id <= flow_.flights().last_id() ? id : 0;
  }

  size_t slot_of(const Reply& reply) const {
    return id_in(reply) == 0 ? no_slot : flow_.flights().find(static_cast<uint32_t>(reply.token));
  }

  // What only a receipt that comes in time is believed about. False if it is not the flight's. The answer to a part
  // has an empty range until the reading is whole.
  bool take_answer(const Flight& flight, LaneParts& lane, const Reply& reply) {
    const Send& send = flight.send;
    const bool has_parts = reply.parts != Reply::absent;
    if (send.lane != &lane || send.range.first != reply.range.first ||
        (send.range.last != reply.range.last && !(send.purpose == Purpose::part && has_parts)))
      return false;
    if (has_parts) {
      lane.leftovers.part_seq = send.range.first;
      lane.leftovers.part_offset = static_cast<uint16_t>(reply.parts);
    }
    if (send.purpose == Purpose::probe || reply.through != no_through) flow_.probes = 3;
    if (send.purpose != Purpose::probe) shapes_.on_receipt();
    // If the other database had to ask for a shape, this one's receipt would free the readings first.
    if (reply.tells_of_others) shapes_.on_asked();
    if ((send.purpose == Purpose::probe || reply.through == no_through) && uplink_.speaks_larder())
      flow_.learnt().too_large = has_parts ? TooLarge::stop : TooLarge::declare;
    if (flight.name == refusals_token_ && refusals_sent_ != nullptr &&
        refusals_sent_->state == RefusalNote::State::sent) {
      refusals_sent_->state = RefusalNote::State::told;
      timebase_.clock().want_notes_saved();
    }
    flow_.was_part_answered = send.purpose == Purpose::part;
    second_receipt_id_ = flight.id;
    second_receipt_.start(timebase_.now_ms(),
                          reply.tells_of_others ? larger(flow_.timeout_ms(), uint32_t{least_second_wait_ms}) : 0);
    return true;
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  uint32_t nonce_ = 0;
  uint32_t refusals_token_ = 0;  // of the last batch that told of any
  RefusalNote* refusals_sent_ = nullptr;
  uint32_t second_receipt_id_ = 0;
  Timer second_receipt_;
  KnownShapes shapes_{};
};

}  // namespace detail
}  // namespace larder
