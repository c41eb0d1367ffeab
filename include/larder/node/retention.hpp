// The rules of a lane that gives up readings, for their age or for room.
#pragma once

#include "../clock/clock.hpp"
#include "lane_options.hpp"

namespace larder {
namespace detail {

// How long until a reading expires, or 0 if it has. For a lane with a maximum age.
inline uint32_t seconds_to_live(const LaneOptions& options, const Clock& clock, Stamp stamp) {
  const int64_t age_s = clock.least_age_ms(stamp) / 1000;
  return age_s >= options.max_age_s ? 0 : options.max_age_s - static_cast<uint32_t>(age_s);
}

// Times that the caller gave need not be in order, so this looks at every reading that is in the way of a new one.
[[gnu::noinline]] inline bool has_oldest_expired(const LaneOptions& options, const Clock& clock,
                                                 const Journal& journal) {
  JournalReader reader(journal, journal.delivered() + 1);
  for (JournalItem item; reader.next(item, nullptr, 0) && !item.doubtful;) {
    if (item.gap == Gap::none && seconds_to_live(options, clock, item.reading.stamp) != 0) return false;
    if (item.last >= journal.blocking_seq()) return true;
  }
  return false;
}

// For a journal that is full. Gives up its oldest sector, or returns false if the rules do not allow that.
inline bool give_up_oldest(const LaneOptions& options, const Clock& clock, Journal& journal) {
  if (!journal.can_evict() || !(options.drop_oldest || has_oldest_expired(options, clock, journal))) return false;
  journal.evict(options.drop_oldest ? Drop::evicted : Drop::expired);
  return true;
}

// A lane calls the rules through these. Each is null if the lane has no such rule.
struct Retention {
  uint32_t (*life_s)(const LaneOptions&, const Clock&, Stamp);
  bool (*make_room)(const LaneOptions&, const Clock&, Journal&);
};

// Inlined, so that firmware whose lanes keep everything links none of the rules.
[[gnu::always_inline]] inline Retention retention_of(const LaneOptions& options) {
  const bool expires = options.max_age_s != 0;
  return Retention{expires ? &seconds_to_live : nullptr, expires || options.drop_oldest ? &give_up_oldest : nullptr};
}

}  // namespace detail
}  // namespace larder
