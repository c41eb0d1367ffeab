// What becomes of a reading that is sent again after it was pruned: it is not stored as new.
#pragma once

#include "copies.hpp"

namespace larder::server::detail {

// A seq that is in no span has been stored.
inline bool was_pruned(Store& store, const Stream& stream, Seq seq) {
  if (seq > stream.pruned.last_seq) return false;
  const std::optional<Span> span = store.next_span(stream.key, seq);
  return (!span || span->range.first > seq) && !store.find_reading(stream.key, seq);
}

// Takes those out of `readings`. The values to compare with are gone, but one that is dated later than all that were
// pruned may be another reading, and is kept as a conflict.
inline void absorb_pruned(Store& store, Stream& stream, std::vector<Reading>& readings) {
  const auto absorb = [&](const Reading& copy) {
    if (!was_pruned(store, stream, copy.seq)) return false;
    const bool may_be_older = copy.stamp != 0 && copy.time_quality != TimeQuality::synced;
    if (!may_be_older && copy.ts - max_synced_difference_ms > stream.pruned.before) {
      keep_conflict(store, stream, copy);
    } else {
      ++stream.duplicates;
    }
    return true;
  };
  readings.erase(std::remove_if(readings.begin(), readings.end(), absorb), readings.end());
}

}  // namespace larder::server::detail
