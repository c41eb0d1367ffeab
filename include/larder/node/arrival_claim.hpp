// Lets a new reading go at once, though the tick has run too long since the last sync point to prove its time.
//
// The batch then says when it expects to arrive, by the same reckoning as its times. If the receiver's clock agrees,
// the database takes those times as `synced`. A tick that is ahead and a path that is slow by as much would agree too,
// so the node checks the round trip, and frees the readings only if that was short. Otherwise they go again.
#pragma once

#include "../clock/clock.hpp"
#include "../forward/reply.hpp"

namespace larder {
namespace detail {

// Plain data, so it can be kept through deep sleep.
class ArrivalClaim {
 public:
  // Whether readings from `oldest` on may go with a claim. Each gets one try.
  bool is_possible(const Clock& clock, Stamp oldest) const {
    return is_heeded_ && oldest > until_ && clock.stands_or_falls_with_now(oldest);
  }

  // How long the batch is taken to be on its way.
  static uint16_t way_ms(uint32_t round_trip_ms) {
    return static_cast<uint16_t>(smaller(round_trip_ms / 2, max_way_ms));
  }

  void on_sent(Stamp oldest, Stamp now) {
    from_ = oldest;
    until_ = now;
  }

  // A database may have taken this stamp's time as synced, though the node has not seen that to be right.
  bool is_in_doubt(Stamp stamp) const { return stamp >= from_ && stamp <= until_; }
  void on_all_delivered() { from_ = until_ + 1; }

  // A second database would have its own verdict, and the node heeds only the first receipt.
  void on_time_answer(const Reply& reply) { is_heeded_ = reply.arrival != Arrival::unheeded && !reply.tells_of_others; }

  // For a receipt that came in time. True if the claim holds.
  bool on_receipt(const Reply& reply, uint32_t round_trip_ms, uint32_t claimed_way_ms) {
    on_time_answer(reply);
    return reply.arrival == Arrival::in_time && is_heeded_ && round_trip_ms <= claimed_way_ms + max_way_ms;
  }

 private:
  // The true way may differ from the claimed one by this much.
  static constexpr uint32_t max_way_ms = synced_within_ms - arrival_window_ms - max_drift_since_reading_ms;

  Stamp from_ = 1;
  Stamp until_ = 0;
  bool is_heeded_ = false;
};

}  // namespace detail
}  // namespace larder
