// The rules of a lane that gives up readings, for their age or for room.
#pragma once

#include "../clock/clock.hpp"
#include "lane_options.hpp"

namespace larder {
namespace detail {

// How long until a reading expires, or 0 if it has. Without a maximum age it is always 1.
inline uint32_t seconds_to_live(const LaneOptions& options, const Clock& clock, Stamp stamp) {
  if (options.max_age_s == 0) return 1;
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
  if (!journal.can_evict()) return false;
  if (!options.drop_oldest && (options.max_age_s == 0 || !has_oldest_expired(options, clock, journal))) return false;
  journal.evict(options.drop_oldest ? Drop::evicted : Drop::expired);
  return true;
}

}  // namespace detail
}  // namespace larder
