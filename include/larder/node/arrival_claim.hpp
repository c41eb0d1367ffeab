// Lets a new reading go at once, though the tick has run too long since the last sync point to prove its time.
//
// The batch then says when it expects to arrive, by the same reckoning as its times. If the receiver's clock agrees,
// the database takes those times as `synced`. A tick that is ahead and a path that is slow by as much would agree too,
// so the node checks the round trip, and frees the readings only if that was short. Otherwise they go again.
#pragma once

#include "../clock/clock.hpp"
#include "../forward/reply.hpp"
#include "../pacing/timer.hpp"

namespace larder {
namespace detail {

// Plain data, so it can be kept through deep sleep.
class ArrivalClaim {
 public:
  // Whether readings from `oldest` on may go with a claim. Each gets one try.
  bool is_possible(const Clock& clock, Stamp oldest) const {
    return is_heeded_ && is_path_short_ && oldest > until_ && clock.stands_or_falls_with_now(oldest);
  }

  // How long the batch is taken to be on its way.
  static uint16_t way_ms(uint32_t round_trip_ms) {
    return static_cast<uint16_t>(smaller(round_trip_ms / 2, uint32_t{max_way_ms}));
  }

  void on_round_trip(uint32_t ms) { is_path_short_ = ms < 2 * max_way_ms; }

  void on_sent(Stamp oldest, Stamp now, uint16_t claimed_way_ms) {
    const uint16_t wait = static_cast<uint16_t>(claimed_way_ms + max_way_ms);
    longest_wait_ms_ = open_count_ == 0 ? wait : smaller(longest_wait_ms_, wait);
    from_ = open_count_++ == 0 ? oldest : smaller(from_, oldest);
    until_ = now;
  }

  // How long until a claim that has had no answer can no longer hold.
  uint32_t wait_ms(Stamp now) const {
    return open_count_ == 0 ? never_ms
                            : longest_wait_ms_ - static_cast<uint32_t>(smaller<Stamp>(now - until_, longest_wait_ms_));
  }

  // The clock keeps the doubt on flash, so the readings go as `revised` even after a power cut.
  void give_up(Corrections& corrections) {
    if (open_count_ != 0) corrections.set_unconfirmed(from_, until_);
    open_count_ = 0;
  }

  // A second database would have its own verdict, and the node heeds only the first receipt.
  void on_time_answer(const Reply& reply) { is_heeded_ = reply.arrival != Arrival::unheeded && !reply.tells_of_others; }

  // For a receipt that came in time. True if the claim holds.
  bool on_receipt(const Reply& reply, uint32_t round_trip_ms, Corrections& corrections) {
    on_time_answer(reply);
    const bool is_checked = is_heeded_ && round_trip_ms <= longest_wait_ms_;
    if (!is_checked) give_up(corrections);
    if (open_count_ != 0) --open_count_;
    return is_checked && reply.arrival == Arrival::in_time;
  }

 private:
  // The true way may differ from the claimed one by this much.
  static constexpr uint32_t max_way_ms = synced_within_ms - arrival_window_ms - max_drift_since_reading_ms;

  Stamp from_ = 0;
  Stamp until_ = 0;
  uint16_t longest_wait_ms_ = 0;
  uint8_t open_count_ = 0;  // of batches that await their verdict
  bool is_path_short_ = true;
  bool is_heeded_ = false;
};

}  // namespace detail
}  // namespace larder
