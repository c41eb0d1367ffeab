// The arithmetic that turns a stamp into Unix time, and bounds how wrong that can be.
// docs/firmware/time.md explains it.
#pragma once

#include "../detail/bytes.hpp"
#include "stamp.hpp"
#include "tick_quality.hpp"

namespace larder {

constexpr uint32_t synced_within_ms = 10000;

// How that is shared out where the receiver confirms a time: see node/arrival_claim.hpp. The rest is for the path.
constexpr uint32_t arrival_window_ms = 4000;
constexpr uint32_t max_drift_since_reading_ms = 2000;

enum class TimeQuality : uint8_t { unknown, estimated, synced };

struct Time {
  int64_t unix_ms;  // meaningless if the quality is unknown
  TimeQuality quality;
};

namespace detail {

// Rates are fractions of 2^24: fine enough for a year between sync points, and they divide by shifting.
constexpr int64_t rate_one = int64_t{1} << 24;
constexpr uint32_t rate_of_ppm(uint32_t ppm) { return 17 * ppm; }  // rounds up

// Unsigned, so that nonsense gives nonsense and never undefined behaviour.
[[gnu::noinline]] inline int64_t scale(int64_t ms, int64_t rate) {
  return static_cast<int64_t>(static_cast<uint64_t>(ms) * static_cast<uint64_t>(rate)) / rate_one;
}

[[gnu::noinline]] inline int64_t ratio(int64_t part, int64_t whole) {
  return whole <= 0 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(part) * rate_one) / whole;
}

inline int64_t magnitude(int64_t value) { return value < 0 ? -value : value; }

// The error of a point from a source that nothing has checked, such as a host's system clock. Such a point gives
// estimates only.
constexpr uint32_t unchecked_error_ms = 0x7FFFFFFF;

// A moment at which both the tick and the time were known.
struct SyncPoint {
  Stamp stamp;  // 0 for no point
  int64_t unix_ms;
  uint32_t error_ms;
  int32_t rate;         // how much longer than a millisecond a tick has been found to last
  uint32_t rate_error;  // how far the true rate can be from that

  bool is_unchecked() const { return error_ms == unchecked_error_ms; }
  bool shares_epoch(Stamp other) const { return epoch_of(stamp) == epoch_of(other); }
  [[gnu::noinline]] int64_t ticks_to(Stamp other) const { return ms_of(other) - ms_of(stamp); }

  int64_t project(Stamp other) const { return unix_ms + ticks_to(other) + scale(ticks_to(other), rate); }
  [[gnu::noinline]] int64_t miss_ms(Stamp other, int64_t its_unix_ms) const {
    return magnitude(its_unix_ms - project(other));
  }
  int64_t reach_ms(Stamp other) const { return error_ms + scale(magnitude(ticks_to(other)), rate_error); }

  // A rate's error is never less than the stability that was declared when it was measured, and seldom much more than
  // the tolerance. So it shows when a point is from earlier firmware that had another tick, or said so.
  bool is_from_worse_tick_than(const TickQuality& tick) const {
    return rate_error / 4 > rate_of_ppm(tick.tolerance_ppm);
  }
  bool is_from_better_tick_than(const TickQuality& tick) const { return rate_error < rate_of_ppm(tick.stability_ppm); }

  bool has_measured_rate(const TickQuality& tick) const { return rate_error != rate_of_ppm(tick.tolerance_ppm); }

  // Keeps the rate as a guess, but allows for any that the tick can have.
  void doubt_rate(const TickQuality& tick) {
    rate_error = larger(rate_error, static_cast<uint32_t>(magnitude(rate)) + rate_of_ppm(tick.tolerance_ppm) + 1);
  }

  void forget_rate(const TickQuality& tick) {
    rate = 0;
    rate_error = rate_of_ppm(tick.tolerance_ppm);
  }

  // Whether `later` can be right if this point is, given what the tick can do.
  bool agrees_with(const SyncPoint& later) const {
    return miss_ms(later.stamp, later.unix_ms) <= reach_ms(later.stamp) + later.error_ms;
  }

  // Whether the time would have had to go back to get from this point to `later`. No stop of the tick does that.
  bool is_ahead_of(const SyncPoint& later) const { return later.unix_ms < project(later.stamp) && !agrees_with(later); }

  // Whether this point alone proves `its_unix_ms` for `other`.
  bool proves(Stamp other, int64_t its_unix_ms) const {
    return shares_epoch(other) && reach_ms(other) + miss_ms(other, its_unix_ms) <= synced_within_ms;
  }
};

// Gives `to` the rate over the span since `from`. A short stop of the tick, or a source that steps a little, would
// corrupt that. So it is doubted by twice what it differs from the rate of an earlier span, since both may be corrupt.
// The first of all proves no more than the tick's tolerance does.
inline void measure_rate(const SyncPoint& from, SyncPoint& to, const TickQuality& tick) {
  const int64_t span = from.ticks_to(to.stamp);
  if (!from.shares_epoch(to.stamp) || span <= 0) return;
  const int64_t tolerance = rate_of_ppm(tick.tolerance_ppm);
  const int64_t noise = ratio(int64_t{from.error_ms} + to.error_ms, span);
  const int64_t rate = ratio(to.unix_ms - from.unix_ms - span, span);
  const int64_t change = magnitude(rate - from.rate);
  const int64_t useful_noise = larger<int64_t>(smaller(rate_of_ppm(4000), to.rate_error), change / 4);
  if (noise > useful_noise || magnitude(rate) > noise + tolerance) return;
  to.rate = static_cast<int32_t>(rate);
  to.rate_error = static_cast<uint32_t>(noise + 2 * change + rate_of_ppm(tick.stability_ppm));
  if (!from.has_measured_rate(tick)) to.doubt_rate(tick);
}

// The nearest known points on each side of a stamp. Either may be absent. After the stamp, an unchecked point gives way
// to a later one of its epoch, which knows better.
struct Bracket {
  SyncPoint before;
  SyncPoint after;
  SyncPoint suspect;       // of the stamp's epoch: the first at or after the stamp, or else the last before it
  SyncPoint past_suspect;  // the last before it

  void consider_suspect(const SyncPoint& point, Stamp stamp) {
    if (point.stamp == 0 || !point.shares_epoch(stamp)) return;
    if (point.stamp < stamp && point.stamp >= past_suspect.stamp) past_suspect = point;
    const bool is_kept_after = suspect.stamp >= stamp;
    if (is_kept_after ? point.stamp >= stamp && point.stamp < suspect.stamp : point.stamp >= suspect.stamp)
      suspect = point;
  }

  // The time jumped at some moment after `before`, and no good point shows that it was only a bad source.
  bool has_jump(Stamp stamp) const {
    if (!before.shares_epoch(stamp) || before.is_unchecked()) return false;
    if (!after.shares_epoch(stamp) || after.is_unchecked()) return has_suspect_within();
    return !before.agrees_with(after) || stands(suspect) || stands(past_suspect);
  }

  bool has_suspect_within() const { return is_within(suspect) || is_within(past_suspect); }
  bool is_within(const SyncPoint& point) const {
    return point.stamp > before.stamp && (after.stamp == 0 || point.stamp < after.stamp);
  }

  // A point that comes long after a suspect may fit the line and still not refute the suspect. If that was a jump
  // forward, only a jump back refutes it.
  bool stands(const SyncPoint& point) const {
    return is_within(point) && (before.is_ahead_of(point) ? point.agrees_with(after) : !point.is_ahead_of(after));
  }

  void consider(const SyncPoint& point, Stamp stamp) {
    if (point.stamp == 0) return;
    if (point.stamp <= stamp) {
      if (point.stamp >= before.stamp) before = point;
      return;
    }
    const bool later_wins = point.shares_epoch(after.stamp) && (point.is_unchecked() || after.is_unchecked());
    if (after.stamp == 0 || (later_wins ? point.stamp >= after.stamp : point.stamp <= after.stamp)) after = point;
  }
};

inline Time graded(int64_t unix_ms, bool proven) {
  return Time{unix_ms, proven ? TimeQuality::synced : TimeQuality::estimated};
}

// The tick ran from one point to the other, so a steady drift cancels, however large.
inline Time interpolate(const SyncPoint& before, const SyncPoint& after, Stamp stamp, const TickQuality& tick) {
  const int64_t span = before.ticks_to(after.stamp);
  const int64_t since = before.ticks_to(stamp);
  const int64_t drift = after.unix_ms - before.unix_ms - span;
  const bool had_worse_tick = after.is_from_worse_tick_than(tick);
  const int64_t tolerance = had_worse_tick ? magnitude(after.rate) + after.rate_error : rate_of_ppm(tick.tolerance_ppm);
  const int64_t stability = had_worse_tick ? after.rate_error : rate_of_ppm(tick.stability_ppm);
  // No tick is that far out: the time source stepped, and its later word counts.
  if (magnitude(drift) > scale(span, tolerance) + before.error_ms + after.error_ms) {
    return graded(after.project(stamp), false);
  }
  const int64_t share = ratio(since, span);
  const int64_t bound_ms = before.error_ms + scale(int64_t{after.error_ms} - before.error_ms, share) +
                           scale(scale(span - since, share), stability);
  return graded(before.unix_ms + since + scale(drift, share), bound_ms < synced_within_ms && before.agrees_with(after));
}

// Power was off between the points, for a known total. Each cut gets an equal part, which keeps readings in order.
inline Time bridge(SyncPoint before, const SyncPoint& after, Stamp stamp) {
  const SyncPoint measured = before;
  before.rate = after.rate;
  const int64_t off_ms = after.unix_ms - before.project(after.stamp);
  const int64_t cuts = epoch_of(stamp) - epoch_of(before.stamp);
  const int64_t unix_ms = before.project(stamp) +
                          (off_ms >= 0 ? off_ms * cuts / (epoch_of(after.stamp) - epoch_of(before.stamp))
                                       : scale(off_ms, ratio(before.ticks_to(stamp), before.ticks_to(after.stamp))));
  return graded(unix_ms, measured.proves(stamp, unix_ms) || after.proves(stamp, unix_ms));
}

[[gnu::always_inline]] inline Time date(const Bracket& bracket, Stamp stamp, const TickQuality& tick) {
  const SyncPoint& before = bracket.before;
  const SyncPoint& after = bracket.after;
  // A jump forward may be a tick that stopped, at any moment, so the nearest word counts. One back is a source's fault.
  if (bracket.has_jump(stamp) && bracket.has_suspect_within()) {
    const SyncPoint& suspect = bracket.is_within(bracket.suspect) ? bracket.suspect : bracket.past_suspect;
    const SyncPoint& past = bracket.past_suspect.stamp > before.stamp ? bracket.past_suspect : before;
    const bool went_forward = suspect.unix_ms > past.project(suspect.stamp);
    const bool is_nearer = -suspect.ticks_to(stamp) <= past.ticks_to(stamp);
    return graded((stamp >= suspect.stamp || (went_forward && is_nearer) ? suspect : past).project(stamp), false);
  }
  // An unchecked point may be out by any amount, so it is never averaged with another.
  if (before.stamp != 0 && after.stamp != 0 && !before.is_unchecked() && !after.is_unchecked()) {
    return before.shares_epoch(after.stamp) ? interpolate(before, after, stamp, tick) : bridge(before, after, stamp);
  }
  const SyncPoint& only = before.stamp == 0 || after.shares_epoch(stamp) ? after : before;
  if (only.stamp == 0) return Time{0, TimeQuality::unknown};
  const int64_t unix_ms = only.project(stamp);
  return graded(unix_ms, only.proves(stamp, unix_ms));
}

}  // namespace detail
}  // namespace larder
