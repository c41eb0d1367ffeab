// One time source's latest sync points, and which of them are worth the flash.
#pragma once

#include "estimate.hpp"

namespace larder {
namespace detail {

// Plain data, so it can be kept through deep sleep.
struct Trail {
  SyncPoint anchor;  // the last before `newest` that is on flash, or is to go there
  SyncPoint newest;

  // The newest point is forgotten when the next comes, if its two neighbours predict it.
  void add(const SyncPoint& point, const TickQuality& tick) {
    if (point.stamp < larger<Stamp>(newest.stamp, 1)) return;  // a later answer has overtaken it, or it is of no epoch
    const bool is_off_line = magnitude(estimate(anchor, point, newest.stamp, tick).unix_ms - newest.unix_ms) >
                             int64_t{newest.error_ms} + point.error_ms + worthy_ms;
    if (newest.is_stored || !newest.shares_epoch(point.stamp) || (is_off_line && is_apart())) anchor = newest;
    newest = point;
  }

  // The next point to write, or null. One that tells nothing new is written if the last is `refresh_ms` older.
  SyncPoint* unsaved(uint32_t refresh_ms, const TickQuality& tick) {
    if (anchor.stamp != 0 && !anchor.is_stored) return &anchor;
    if (newest.stamp == 0 || newest.is_stored) return nullptr;
    const bool is_news =
        newest.error_ms + worthy_ms < anchor.error_ms || estimate(anchor, newest, newest.stamp, tick).lead_ms != 0;
    return newest.stamp - anchor.stamp >= refresh_ms || (is_news && is_apart()) ? &newest : nullptr;
  }

 private:
  static constexpr uint32_t worthy_ms = 1000;

  // A source that jumps all the time must not wear the flash out.
  bool is_apart() const { return newest.stamp - anchor.stamp >= 10000; }
};

}  // namespace detail
}  // namespace larder
