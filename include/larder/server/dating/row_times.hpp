// Gives a lane's rows their times. A row that is good enough is not written again, though each new point moves the best
// guess a little. So the rows that are written bend towards those that stay, and the lane keeps its order and spacing.
#pragma once

#include "dating.hpp"

namespace larder::server::dating {

// A stamped reading, and the fix at its stamp.
struct Row {
  Reading* reading;
  Fix fix;
  bool is_free = true;  // its time is to be set
};

inline constexpr double tolerated_miss_ms = 2000;

inline Dated dated_for(const Reading& reading, const Fix& fix, double ts) {
  Dated dated = dated_as(fix, ts);
  if (reading.stamp_is_guess) dated.error_ms.reset();
  return dated;
}

inline bool has_missed(UnixMs ts, const Fix& fix) {
  return std::abs(static_cast<double>(ts) - fix.guess) > tolerated_miss_ms;
}

// Whether a time that was given by earlier evidence has to go.
inline bool is_outdated(const Dated& old, const Fix& fix, const Dated& anew) {
  if (has_missed(old.ts, fix)) return true;
  if (old.quality() != anew.quality() || old.error_ms.has_value() != anew.error_ms.has_value()) return true;
  if (!old.error_ms || !anew.error_ms) return false;
  // Without a fault, the old bound still holds, though the points that gave it may have been thinned.
  if (!fix.is_plain && *anew.error_ms > *old.error_ms) return true;
  return old.quality() != TimeQuality::synced && *anew.error_ms < *old.error_ms / 2;
}

inline bool is_outdated(const Reading& stored, const Fix& fix) {
  return stored.time_quality == TimeQuality::received ||
         is_outdated({stored.ts, stored.ts_error_ms}, fix, dated_for(stored, fix, static_cast<double>(stored.ts)));
}

inline void set_time(Reading& reading, const Fix& fix, double ts) {
  const Dated dated = dated_for(reading, fix, ts);
  reading.ts = dated.ts;
  reading.ts_error_ms = dated.error_ms;
  reading.time_quality = dated.quality();
  reading.device_ts =
      fix.own_lead_ms != 0 ? std::optional<UnixMs>(std::llround(fix.guess + fix.own_lead_ms)) : std::nullopt;
}

namespace detail {

// How far the row lies from its guess, between two that stay. Either may be null.
inline double bend(const Row* left, const Row& row, const Row* right) {
  constexpr double steepest = 0.02;
  const auto miss = [](const Row* other) { return static_cast<double>(other->reading->ts) - other->fix.guess; };
  const auto distance = [&row](const Row* other) { return std::abs(other->fix.guess - row.fix.guess); };
  double low = -unbounded;
  double high = unbounded;
  for (const Row* other : {left, right}) {
    if (other == nullptr) continue;
    low = std::max(low, miss(other) - steepest * distance(other));
    high = std::min(high, miss(other) + steepest * distance(other));
  }
  if (low <= high || left == nullptr || right == nullptr) return std::clamp(0.0, low, high);
  return miss(left) + (miss(right) - miss(left)) * distance(left) / std::max(distance(left) + distance(right), 1.0);
}

}  // namespace detail

inline void set_times(std::vector<Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(a.fix.stamp, a.reading->seq) < std::tie(b.fix.stamp, b.reading->seq);
  });
  const Row* left = nullptr;
  for (auto row = rows.begin(), next = row; row != rows.end(); ++row) {
    next = std::find_if(std::max(row, next), rows.end(), [](const Row& other) { return !other.is_free; });
    const Row* const right = next == rows.end() ? nullptr : &*next;
    if (!row->is_free) {
      left = right;
      continue;
    }
    const double bent = std::clamp(row->fix.guess + detail::bend(left, *row, right), row->fix.low, row->fix.high);
    const double earliest = row == rows.begin() ? -unbounded : static_cast<double>(row[-1].reading->ts);
    const double latest = right == nullptr ? unbounded : static_cast<double>(right->reading->ts);
    set_time(*row->reading, row->fix, std::min(std::max(bent, earliest), latest));
  }
}

}  // namespace larder::server::dating
