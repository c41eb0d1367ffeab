// The delivery state machine. It is told what happens, and says what to send next. It has no flash, client or clock,
// and holds only plain data, so tests/delivery/ can explore every state that it can reach.
//
//   event                                        action
//   on_connected, on_disconnected, check_in
//   LaneProgress::on_appended, on_full, try_again  next(): send these seqs, or a probe
//   on_sent, on_refused                          LaneProgress::release(): the journal may let go up to here
//   on_receipt, on_failure
#pragma once

#include "planner.hpp"

namespace larder {
namespace detail {

class Delivery {
 public:
  // What is known of the other end.
  enum class Backend : uint8_t {
    pubacks,   // the broker's PUBACK stands in for a receipt
    receipts,  // so far it has answered no probe and sent no `through`, so it may ignore probes
    answers_probes,
  };

  enum class Link : uint8_t {
    down,
    up,
    probe_first,  // the next message is a probe
  };

  LaneProgress* lanes() const { return lanes_; }
  const Flights& flights() const { return flights_; }
  Backend backend() const { return backend_; }
  Link link() const { return link_; }

  // Among equal priorities, the lane that is added first goes first.
  void add(LaneProgress& lane) {
    LaneProgress* before = nullptr;
    LaneProgress* after = lanes_;
    for (; after != nullptr && after->priority() >= lane.priority(); after = after->next()) before = after;
    lane.link_to(after);
    if (before == nullptr) {
      lanes_ = &lane;
    } else {
      before->link_to(&lane);
    }
  }

  void free_on_puback() { backend_ = Backend::pubacks; }

  void on_connected() {
    link_ = Link::up;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) lane->on_connected();
  }

  // What was in flight is forgotten, and is not counted as having failed.
  void on_disconnected() {
    link_ = Link::down;
    flights_ = Flights();
  }

  // Has each lane that falls idle ask how far the database goes.
  void check_in() {
    for (LaneProgress* lane = lanes_; lane != nullptr && backend_ != Backend::pubacks; lane = lane->next())
      lane->check_in();
  }

  void probe_first() { link_ = Link::probe_first; }

  Send next(const Allowance& allowed) const {
    if (link_ == Link::down) return Send();
    return Planner(lanes_, last_failed_, last_live_, flights_, allowed, probing()).next();
  }

  // The flight is an urgent one, and an urgent reading that has not been sent yet is waiting for its slot.
  bool holds_up_urgent(size_t slot) const {
    if (!has_more_lanes || flights_[slot].send.traffic != Traffic::urgent) return false;
    for (const LaneProgress* lane = lanes_; lane != nullptr && lane->is_urgent(); lane = lane->next()) {
      if (lane->has_unsent()) return true;
    }
    return false;
  }

  // Each transmission has an id, which goes in its token.
  uint32_t last_id() const { return last_id_; }
  uint32_t new_id() { return ++last_id_ != 0 ? last_id_ : ++last_id_; }

  // `send` is from next(), cut to what the batch holds. Returns the flight's slot.
  size_t on_sent(const Send& send, uint32_t id, bool is_all_readings) {
    const Flight flight = {send, id, send.lane->ledger().done_through(), is_all_readings};
    send.lane->on_sent(flight);
    if (send.traffic == Traffic::live) last_live_ = send.lane;
    return flights_.open(flight);
  }

  // The client had no room for the batch just now, or the receiver wants it with its shapes. That is no failure of the
  // link.
  void on_refused(size_t slot) { flights_.close(slot); }

  // The slot of the flight that `receipt` answers, or no_slot if it is late, repeated or not for one of ours.
  size_t slot_answered_by(const LaneProgress& lane, const Receipt& receipt) const {
    const size_t slot = receipt.id == 0 ? no_slot : flights_.find(receipt.id);
    if (slot == no_slot) return slot;
    const Send& send = flights_[slot].send;
    const bool is_same =
        send.lane == &lane && send.range.first == receipt.range.first && send.range.last == receipt.range.last;
    return is_same ? slot : no_slot;
  }

  // Any receipt for the lane's stream. True if it shows that a database lacks readings, which will now go again.
  bool on_receipt(LaneProgress& lane, const Receipt& receipt) {
    const size_t slot = slot_answered_by(lane, receipt);
    Flight flight = Flight();
    if (slot != no_slot) {
      flight = flights_.close(slot);
      on_answer(flight, receipt);
    }
    const bool lacks = lane.on_receipt(receipt, slot != no_slot ? &flight : nullptr);
    if (lacks) flights_.go_back(lane, receipt.through);
    return lacks;
  }

  // The flight timed out, could not be sent, or went down with its connection. False if it was already on its way when
  // another failed: the two are then one failure.
  bool on_failure(size_t slot) {
    const Flight flight = flights_.close(slot);
    LaneProgress& lane = *flight.send.lane;
    if (link_ == Link::probe_first) link_ = Link::up;
    if (is_before(flight.id, first_id_since_failure_)) return false;
    lane.on_failure(flight.send);
    // A full lane has no new readings to show that the link works. Without receipts, the connection has to show it.
    if (flight.send.purpose == Purpose::readings && lane.obstacle().is_resting()) {
      if (backend_ != Backend::pubacks) lane.ask_for_receipt();
      if (has_own_backend && backend_ == Backend::pubacks && lane.is_full()) lane.on_link_answered();
    }
    first_id_since_failure_ = last_id_ + 1;
    last_failed_ = &lane;
    return true;
  }

 private:
  Probing probing() const {
    if (backend_ != Backend::pubacks && link_ == Link::probe_first) return Probing::now;
    return backend_ == Backend::answers_probes ? Probing::after_time_out : Probing::never;
  }

  void on_answer(const Flight& flight, const Receipt& receipt) {
    LaneProgress& answered = *flight.send.lane;
    const bool is_probe = flight.send.purpose == Purpose::probe;
    link_ = Link::up;
    if (backend_ == Backend::receipts && (is_probe || receipt.through != no_through))
      backend_ = Backend::answers_probes;
    if (has_more_lanes && !is_probe && !is_above_last_failed(answered)) last_failed_ = nullptr;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) lane->on_link_answered();
    answered.on_answer(flight, receipt);
  }

  bool is_above_last_failed(const LaneProgress& lane) const {
    const LaneProgress* below = lane.next();
    while (below != nullptr && below != last_failed_) below = below->next();
    return below != nullptr;
  }

  LaneProgress* lanes_ = nullptr;
  LaneProgress* last_failed_ = nullptr;
  LaneProgress* last_live_ = nullptr;
  uint32_t last_id_ = 0;
  uint32_t first_id_since_failure_ = 0;
  Backend backend_ = Backend::receipts;
  Link link_ = Link::down;
  Flights flights_;
};

}  // namespace detail
}  // namespace larder
