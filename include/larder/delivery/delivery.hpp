// The delivery state machine. It is told what happens, and says what to send next. It has no flash, client or clock,
// and holds only plain data, so tests/delivery/ can explore every state that it can reach.
//
// Each lane may have one live batch in flight. One lane at a time has a window of its backlog, or a probe.
#pragma once

#include <string.h>

#include "lane_progress.hpp"

namespace larder {
namespace detail {

constexpr uint8_t max_window = 5;
constexpr size_t max_flights = max_window + 2;
constexpr size_t no_slot = max_flights;

class Delivery {
 public:
  LaneProgress* lanes() const { return lanes_; }

  // Flights are in the order in which they were sent. A slot changes when an older one is closed.
  size_t in_flight() const { return in_flight_; }
  const Flight& operator[](size_t slot) const { return flights_[slot]; }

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

  // The lane has nothing in flight.
  void remove(const LaneProgress& lane) {
    if (lanes_ == &lane) lanes_ = lane.next();
    for (LaneProgress* before = lanes_; before != nullptr; before = before->next()) {
      if (before->next() == &lane) before->link_to(lane.next());
    }
  }

  // What was in flight is forgotten, and is not counted as having failed.
  void on_new_connection() {
    in_flight_ = 0;
    last_turn_ = nullptr;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) lane->on_connected();
  }

  // The lanes' live batches and the backlog take turns, so that none starves where messages are scarce.
  Send next(const Allowance& allowed) const {
    Send waiting = Send();
    if (in_flight_ == max_flights) return waiting;
    bool has_turn = last_turn_ == nullptr;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) {
      const Send live = {lane, lane->live_range(allowed.readings), Traffic::live, Purpose::readings};
      if ((allowed.live || (allowed.urgent && lane->is_urgent())) && !live.range.is_empty() &&
          newest_of(*lane, Traffic::live) == nullptr) {
        if (has_turn) return live;
        if (waiting.lane == nullptr) waiting = live;
      }
      has_turn = has_turn || lane == last_turn_;
    }
    const Send backlog = next_of_backlog(allowed);
    return backlog.lane != nullptr ? backlog : waiting;
  }

  // Each transmission has an id.
  uint32_t last_id() const { return last_id_; }
  uint32_t next_id() const { return larger<uint32_t>(last_id_ + 1, 1); }

  // Its `send` is from next(), cut to what the batch holds, and its id is next_id(). It takes the last slot.
  [[gnu::noinline]] void on_sent(const Flight& flight) {
    const Send& send = flight.send;
    last_id_ = flight.id;
    has_gap_ = has_gap_ && send.traffic == Traffic::live;
    flights_[in_flight_++] = flight;
    send.lane->on_sent(flight);
    last_turn_ = send.traffic == Traffic::live ? send.lane : nullptr;
    for (LaneProgress* lane = lanes_; lane != nullptr && last_turn_ == nullptr; lane = lane->next())
      lane->on_backlog_sent();
  }

  // The slot of the oldest flight with this name, or no_slot.
  size_t find(uint32_t name) const {
    for (size_t slot = 0; slot < in_flight_; ++slot) {
      if (flights_[slot].name == name) return slot;
    }
    return no_slot;
  }

  // The batch has to go again, though it has not failed. The window empties first, and then starts from the oldest.
  void take_back(size_t slot) {
    has_gap_ = has_gap_ || flights_[slot].send.traffic == Traffic::backlog;
    close(slot);
  }

  // The flight was answered in time. Its receipt goes to LaneProgress::on_receipt() next.
  void on_answer(size_t slot) {
    const Flight& flight = flights_[slot];
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) lane->on_link_answered();
    flight.send.lane->on_answer(flight.send, flight.lost == 0);
    close(slot);
  }

  // The flight timed out, could not be sent, or went down with its connection. `probes` may go before it does again.
  // False if it was already on its way when another failed: the two are then one failure.
  bool on_failure(size_t slot, uint8_t probes, bool can_parts_shrink) {
    const Send& send = flights_[slot].send;
    const bool is_new = !is_before(flights_[slot].id, first_id_since_failure_);
    send.lane->add_to_backlog(send.range.last);
    if (is_new) send.lane->on_failure(send, probes, can_parts_shrink);
    if (is_new) first_id_since_failure_ = next_id();
    take_back(slot);
    return is_new;
  }

  // Null if the lane has none in flight.
  const Send* newest_of(const LaneProgress& lane, Traffic traffic) const {
    for (size_t slot = in_flight_; slot-- > 0;) {
      if (flights_[slot].send.lane == &lane && flights_[slot].send.traffic == traffic) return &flights_[slot].send;
    }
    return nullptr;
  }

 private:
  void close(size_t slot) { memmove(flights_ + slot, flights_ + slot + 1, (--in_flight_ - slot) * sizeof(Flight)); }

  // Of the lane that has the fewest turns to yield, and among those the highest priority. A probe waits for no pause.
  Send next_of_backlog(const Allowance& allowed) const {
    LaneProgress* chosen = nullptr;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) {
      const bool is_ahead = chosen == nullptr || lane->turns_to_yield() < chosen->turns_to_yield();
      if (is_ahead && lane->backlog_after(0).lane != nullptr) chosen = lane;
    }
    if (chosen == nullptr) return Send();
    uint32_t flying = 0;
    for (size_t slot = 0; slot < in_flight_; ++slot)
      flying += flights_[slot].send.traffic == Traffic::backlog ? 1U : 0U;
    const Send* const last = newest_of(*chosen, Traffic::backlog);
    const Send send = chosen->backlog_after(last != nullptr ? last->range.last : 0);
    const bool may_follow = last != nullptr && last->purpose == Purpose::readings &&
                            send.purpose == Purpose::readings && !has_gap_ && !chosen->goes_singly() &&
                            flying < smaller(allowed.window, max_window);
    return (flying == 0 || may_follow) && (allowed.backlog || send.purpose == Purpose::probe) ? send : Send();
  }

  LaneProgress* lanes_ = nullptr;
  LaneProgress* last_turn_ = nullptr;  // whose live batch went last; null if it was the backlog's turn
  uint32_t last_id_ = 0;
  uint32_t first_id_since_failure_ = 0;
  uint8_t in_flight_ = 0;
  bool has_gap_ = false;  // in the window
  Flight flights_[max_flights] = {};
};

}  // namespace detail
}  // namespace larder
