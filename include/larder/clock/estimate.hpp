// The time of a stamp from two sync points, for the device's own use and for backends that do not date readings.
#pragma once

#include "sync_point.hpp"
#include "time.hpp"

namespace larder {
namespace detail {

struct Estimate {
  int64_t unix_ms;
  int64_t error_ms;  // if the nearer point is right
  int64_t lead_ms;   // how much later the other point has it; 0 if the two agree

  Time time() const {
    const bool is_synced = error_ms <= synced_within_ms && lead_ms == 0;
    return Time{unix_ms, unix_ms <= 0 ? TimeQuality::unknown
                         : is_synced  ? TimeQuality::synced
                                      : TimeQuality::estimated};
  }
};

[[gnu::noinline]] inline int64_t magnitude(int64_t value) { return value < 0 ? -value : value; }

// `value` times `part` over `whole`. Nonsense gives nonsense, and never undefined behaviour.
[[gnu::noinline]] inline int64_t scale(int64_t value, int64_t part, int64_t whole) {
  const int64_t share = static_cast<int64_t>(static_cast<uint64_t>(part) << 24) / larger<int64_t>(whole, 1);
  return static_cast<int64_t>(static_cast<uint64_t>(value) * static_cast<uint64_t>(share)) / (int64_t{1} << 24);
}

// The most that a tick with this error can gain or lose. The ticks of a slow one are long, hence the extra third.
[[gnu::noinline]] inline int64_t drift_ms(int64_t ticks, uint32_t ppm) { return scale(magnitude(ticks), ppm, 750000); }

// `a` is not after `b`, and either may be absent. `stamp` need not be between them.
[[gnu::noinline]] inline Estimate estimate(const SyncPoint& a, const SyncPoint& b, Stamp stamp, TickQuality tick) {
  constexpr int64_t no_bound_ms = int64_t{1} << 42;
  if (a.had_worse_tick) tick = worst_tick();
  const bool is_a_nearer = a.remoteness(stamp) < b.remoteness(stamp);
  const SyncPoint& near = is_a_nearer ? a : b;
  if (near.stamp == 0) return Estimate{0, no_bound_ms, 0};
  const int64_t distance = near.ticks_to(stamp);
  Estimate result = {near.unix_ms + distance, near.error_ms + drift_ms(distance, tick.tolerance_ppm), 0};
  if (!near.shares_epoch(stamp) || near.source == TimeSource::suggested || near.had_worse_tick)
    result.error_ms = no_bound_ms;
  if (a.stamp == 0 || b.stamp == 0) return result;

  const int64_t span = a.ticks_to(b.stamp);
  const int64_t since = a.ticks_to(stamp);
  const int64_t gained_ms = b.unix_ms - a.unix_ms - span;
  if (!a.shares_epoch(b.stamp)) {
    // Each power cut between the two gets an equal part of the missing time.
    const uint32_t first = epoch_of(a.stamp);
    if (stamp < b.stamp && !near.shares_epoch(stamp))
      result.unix_ms = a.unix_ms + since + scale(gained_ms, epoch_of(stamp) - first, epoch_of(b.stamp) - first);
    return result;
  }
  const int64_t errors_ms = int64_t{a.error_ms} + b.error_ms;
  if (magnitude(gained_ms) > errors_ms + drift_ms(span, tick.tolerance_ppm) + synced_within_ms / 10) {
    result.lead_ms = is_a_nearer ? gained_ms : -gained_ms;
    return result;
  }
  // Points that are closer than their errors give no rate.
  if (span <= errors_ms || !near.shares_epoch(stamp) || a.source == TimeSource::suggested ||
      b.source == TimeSource::suggested)
    return result;
  // On the line through both, a steady drift cancels.
  const int64_t on_line_ms = scale(errors_ms, larger(magnitude(since), magnitude(span - since)), span) +
                             drift_ms(distance, tick.stability_ppm);
  if (on_line_ms >= result.error_ms) return result;
  return Estimate{a.unix_ms + since + scale(since, gained_ms, span), on_line_ms, 0};
}

}  // namespace detail
}  // namespace larder
