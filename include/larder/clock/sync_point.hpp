// What a device knows of the time of day, and tells the receiver: moments at which it had both the tick and a time.
#pragma once

#include "../detail/bytes.hpp"
#include "stamp.hpp"
#include "tick_quality.hpp"

namespace larder {

enum class TimeSource : uint8_t {
  receiver,
  own,        // set_time()
  suggested,  // suggest_time(), which may be out by any amount
};

namespace detail {

constexpr size_t time_source_count = 3;

// Errors are rounded up to this, so that a usual one takes a single byte on the compact wire.
constexpr uint32_t error_step_ms = 4;
constexpr uint32_t error_steps(uint32_t error_ms) { return (error_ms + error_step_ms - 1) / error_step_ms; }

struct SyncPoint {
  Stamp stamp;  // 0 for no point
  int64_t unix_ms;
  uint32_t error_ms;
  TimeSource source;
  bool had_worse_tick;  // it is from earlier firmware, whose tick was worse than the one that is now declared
  bool is_stored;

  bool shares_epoch(Stamp other) const { return epoch_of(stamp) == epoch_of(other); }
  [[gnu::noinline]] int64_t ticks_to(Stamp other) const { return ms_of(other) - ms_of(stamp); }

  // Its source and its tick, as one number on the wire.
  uint32_t origin() const { return static_cast<uint32_t>(source) | (had_worse_tick ? 4 : 0); }

  // How little it says of `other`. Any point of the same epoch says more than any of another.
  [[gnu::noinline]] uint64_t remoteness(Stamp other) const {
    if (stamp == 0) return ~uint64_t{0};
    return (larger(stamp, other) - smaller(stamp, other)) / 8 +
           (source == TimeSource::suggested ? ~uint32_t{0} : error_ms);
  }
};

// The points that say most of a stamp: one on each side. Either may be absent.
struct Bracket {
  SyncPoint before;
  SyncPoint after;

  [[gnu::noinline]] void consider(const SyncPoint& point, Stamp stamp) {
    SyncPoint& side = point.stamp <= stamp ? before : after;
    if (point.remoteness(stamp) < side.remoteness(stamp)) side = point;
  }

  bool serves(Stamp stamp) const { return before.stamp <= stamp && stamp <= after.stamp - 1; }
};

// What every batch says of the clock.
struct ClockReport {
  Stamp sent;   // 0 if the batch says nothing
  uint32_t id;  // stamps can be compared only if this is the same
  TickQuality tick;
  size_t point_count;
  const SyncPoint* points[time_source_count];  // the newest of each source, and others if there is room
};

}  // namespace detail
}  // namespace larder
