// The batches that are in flight, each in a slot that it keeps until it is answered or fails.
#pragma once

#include "../detail/bytes.hpp"
#include "flight.hpp"

namespace larder {
namespace detail {

constexpr uint8_t max_window = has_window ? 5 : 1;
constexpr size_t max_flights = max_window + (has_more_lanes ? 2 : 1);  // and one live, and one urgent
constexpr size_t no_slot = max_flights;

class Flights {
 public:
  const Flight& operator[](size_t slot) const { return flights_[slot]; }
  bool is_open(size_t slot) const { return flights_[slot].id != 0; }

  // The slot of the flight with this id, or no_slot. The id 0 finds a slot that is free.
  size_t find(uint32_t id) const {
    size_t slot = 0;
    while (slot < max_flights && flights_[slot].id != id) ++slot;
    return slot;
  }

  // The slot of the oldest open flight that passes `test`, which is given each one's slot; or no_slot.
  template <class Test>
  size_t oldest(Test test) const {
    size_t found = no_slot;
    for (size_t slot = 0; slot < max_flights; ++slot) {
      const bool is_older = found == no_slot || is_before(flights_[slot].id, flights_[found].id);
      if (is_open(slot) && is_older && test(slot)) found = slot;
    }
    return found;
  }

  size_t open(const Flight& flight) {
    const size_t slot = find(0);
    flights_[slot] = flight;
    return slot;
  }

  Flight close(size_t slot) {
    const Flight flight = flights_[slot];
    flights_[slot] = Flight();
    return flight;
  }

  // How many open flights pass `test`, which is given each one's Send.
  template <class Test>
  size_t count(Test test) const {
    size_t found = 0;
    for (const Flight& flight : flights_) found += flight.id != 0 && test(flight.send) ? 1U : 0U;
    return found;
  }

  size_t count(Traffic traffic) const {
    return count([traffic](const Send& send) { return send.traffic == traffic; });
  }

  size_t count_of(const LaneProgress& lane) const {
    return count([&lane](const Send& send) { return send.lane == &lane; });
  }

  bool is_empty() const {
    return count([](const Send& /*send*/) { return true; }) == 0;
  }

  // The lane's highest seq in flight, or 0.
  uint32_t top_of(const LaneProgress& lane) const {
    uint32_t top = 0;
    for (const Flight& flight : flights_) top = flight.send.lane == &lane ? larger(top, flight.send.range.last) : top;
    return top;
  }

  // Cuts `range` to end before the lane's next flight. If its first seq is in flight, the result is empty, and ends
  // where that flight does.
  SeqRange clip(const LaneProgress& lane, SeqRange range) const {
    for (const Flight& flight : flights_) {
      const SeqRange taken = flight.send.range;
      if (flight.send.lane != &lane || taken.is_empty() || taken.last < range.first) continue;
      if (taken.first <= range.first) return SeqRange{taken.last + 1, taken.last};
      range.last = smaller(range.last, taken.first - 1);
    }
    return range;
  }

  // The lane has gone back to `seq`, so its flights' receipts are no longer expected to show more than that.
  [[gnu::noinline]] void go_back(const LaneProgress& lane, uint32_t seq) {
    for (Flight& flight : flights_) {
      if (flight.send.lane == &lane) flight.done_through = smaller(flight.done_through, seq);
    }
  }

 private:
  Flight flights_[max_flights] = {};
};

}  // namespace detail
}  // namespace larder
