// What an unchecked clock, such as a host's system clock, last said. It proves no time, but it can contradict one: when
// it and the sync points disagree, nothing shows which is wrong, so no time counts as `synced`.
#pragma once

#include "../detail/features.hpp"
#include "dating.hpp"

namespace larder {
namespace detail {

// In each call, `latest` is the clock's latest sync point.
class Suggestion {
 public:
  // A stamp of 0 says that the clock has no opinion.
  void set(Stamp stamp, int64_t unix_ms) {
    stamp_ = stamp;
    unix_ms_ = unix_ms;
  }

  // How far this clock is ahead of the sync point. 0 if both can be right.
  int64_t lead_ms(const SyncPoint& latest) const {
    if (!has_suggested_time || stamp_ == 0 || !latest.shares_epoch(stamp_)) return 0;
    const int64_t lead = unix_ms_ - latest.project(stamp_);
    return magnitude(lead) > larger<int64_t>(latest.reach_ms(stamp_), synced_within_ms) ? lead : 0;
  }

  // Call before either side changes. The points from a dispute stay in doubt after it has ended.
  void note_dispute(const SyncPoint& latest, Stamp now) {
    if (lead_ms(latest) != 0) disputed_until_ = now;
  }

  // What to keep on flash. A disputed point would pass for proof after a restart, so this clock's word is kept instead.
  SyncPoint to_store(SyncPoint latest) const {
    const int64_t lead = lead_ms(latest);
    latest.unix_ms += lead;
    if (lead != 0) latest.error_ms = unchecked_error_ms;
    return latest;
  }

  bool disputes(const SyncPoint& latest, Stamp stamp) const {
    return has_suggested_time && (stamp <= disputed_until_ || lead_ms(latest) != 0);
  }

 private:
  Stamp stamp_ = 0;
  int64_t unix_ms_ = 0;
  Stamp disputed_until_ = 0;
};

}  // namespace detail
}  // namespace larder
