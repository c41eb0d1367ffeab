// What becomes of a reading whose identity is stored already: a duplicate is absorbed, a conflict is kept beside it.
#pragma once

#include <cstdlib>

#include "store.hpp"
#include "values.hpp"

namespace larder::server {

// A resent reading is dated afresh from newer sync points, so its synced time may move, but not by this much.
inline constexpr UnixMs max_synced_difference_ms = 60'000;

namespace detail {

inline bool in_conflict(const Reading& a, const Reading& b) {
  const bool both_synced = a.time_quality == TimeQuality::synced && b.time_quality == TimeQuality::synced;
  const bool far_apart = both_synced && std::abs(a.ts - b.ts) > max_synced_difference_ms;
  return (far_apart || !same_values(a.payload, b.payload)) && !is_undecoded(a.payload) && !is_undecoded(b.payload);
}

// Gives `stored` whatever its duplicate knows better. False if that is nothing.
inline bool improve(Reading& stored, const Reading& duplicate) {
  const bool better_time = duplicate.time_quality > stored.time_quality;
  if (better_time) {
    stored.ts = duplicate.ts;
    stored.time_quality = duplicate.time_quality;
  }
  const bool decoded = is_undecoded(stored.payload) && !is_undecoded(duplicate.payload);
  if (decoded) stored.payload = duplicate.payload;
  return better_time || decoded;
}

// A conflict is resent like any reading, and should be kept once. Looking back only so far bounds the work that a
// device stuck on one seq can cause.
inline bool is_known_conflict(Store& store, const StreamKey& key, const Reading& copy) {
  constexpr std::size_t looked_back = 16;
  const std::vector<Reading> kept = store.recent_conflicts(key, copy.seq, looked_back);
  return std::any_of(kept.begin(), kept.end(), [&copy](const Reading& other) { return !in_conflict(other, copy); });
}

inline void absorb_copy(Store& store, Stream& stream, const Reading& copy) {
  std::optional<Reading> stored = store.find_reading(stream.key, copy.seq);
  if (!stored) throw StoreError("a reading was deleted while its copy was being compared");
  if (!in_conflict(*stored, copy)) {
    ++stream.duplicates;
    if (improve(*stored, copy)) store.update_reading(stream.key, *stored);
  } else if (is_known_conflict(store, stream.key, copy)) {
    ++stream.duplicates;
  } else {
    ++stream.conflicts;
    store.add_conflict(stream.key, copy);
  }
}

}  // namespace detail
}  // namespace larder::server
