// What becomes of a reading whose identity is stored already: a duplicate is absorbed, a conflict is kept beside it.
#pragma once

#include <algorithm>

#include "store.hpp"
#include "values.hpp"

namespace larder::server {

// Firmware that sends no stamps dates a resent reading afresh from newer sync points, so its synced time may move, but
// not by this much.
inline constexpr UnixMs max_synced_difference_ms = 60'000;
// One that moves by more than this is taken.
inline constexpr UnixMs least_synced_correction_ms = 2000;

namespace detail {

// The difference is unsigned because a `device_ts` may be any number.
inline bool are_close(std::optional<UnixMs> a, std::optional<UnixMs> b) {
  if (!a || !b) return false;
  const auto [earlier, later] = std::minmax(*a, *b);
  return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier) <=
         std::uint64_t{max_synced_difference_ms};
}

// True if the device gave about the same time for both, as `ts` or as `device_ts`.
inline bool share_a_time(const Reading& a, const Reading& b) {
  if (a.stamp != 0 && b.stamp != 0) return a.stamp == b.stamp;
  const auto given_ts = [](const Reading& reading) {
    return reading.time_quality != TimeQuality::received ? std::optional(reading.ts) : std::nullopt;
  };
  return are_close(given_ts(a), given_ts(b)) || are_close(given_ts(a), b.device_ts) ||
         are_close(a.device_ts, given_ts(b)) || are_close(a.device_ts, b.device_ts);
}

// True if `decoded` may be what other firmware makes of `undecoded`.
inline bool may_decode(const Reading& decoded, const Reading& undecoded) {
  return is_decodable(undecoded.payload) && !is_undecoded(decoded.payload);
}

inline bool in_conflict(const Reading& a, const Reading& b) {
  if (same_values(a.payload, b.payload)) {
    const bool are_synced = a.time_quality == TimeQuality::synced && b.time_quality == TimeQuality::synced;
    return (a.stamp != 0 || b.stamp != 0 ? a.stamp != 0 && b.stamp != 0 : are_synced) && !share_a_time(a, b);
  }
  // Bytes cannot be compared with decoded values, so only their time can show that the two are one reading.
  return !((may_decode(a, b) || may_decode(b, a)) && share_a_time(a, b));
}

// A copy of equal quality corrects `ts` if it bears out the time that was set aside, as after a clock is mended.
inline bool has_better_time(const Reading& duplicate, const Reading& stored) {
  if (duplicate.time_quality != stored.time_quality) return duplicate.time_quality > stored.time_quality;
  if (duplicate.time_quality == TimeQuality::synced && are_close(duplicate.ts, stored.ts))
    return std::abs(duplicate.ts - stored.ts) > least_synced_correction_ms;
  return are_close(duplicate.ts, stored.device_ts) && !are_close(duplicate.ts, stored.ts) &&
         duplicate.time_quality != TimeQuality::received;
}

// Replaces the stored time by a revised one. `device_ts` has room for one earlier time, and a synced one comes first.
// False if nothing changes.
inline bool revise_time(Reading& stored, const Reading& revision) {
  // A revision to an impossible time offers nothing better, but the stored time is no longer vouched for.
  if (revision.time_quality == TimeQuality::received) {
    const bool was_synced = stored.time_quality == TimeQuality::synced;
    if (was_synced) stored.time_quality = TimeQuality::estimated;
    return was_synced;
  }
  if (stored.ts == revision.ts && stored.time_quality == revision.time_quality) return false;
  const bool keeps_replaced =
      stored.device_ts ? stored.time_quality == TimeQuality::synced : stored.time_quality != TimeQuality::received;
  if (keeps_replaced && stored.ts != revision.ts) stored.device_ts = stored.ts;
  stored.ts = revision.ts;
  stored.time_quality = revision.time_quality;
  if (stored.device_ts == stored.ts) stored.device_ts.reset();
  return true;
}

// Takes the duplicate's time if it is the better one. False if it is not.
inline bool improve_time(Reading& stored, const Reading& duplicate) {
  if (!has_better_time(duplicate, stored)) return false;
  stored.ts = duplicate.ts;
  stored.time_quality = duplicate.time_quality;
  // Otherwise it stays: the new time may have come from a receiver whose clock is wrong.
  if (are_close(stored.ts, stored.device_ts)) stored.device_ts.reset();
  return true;
}

// A row that has a stamp is dated by that alone. One that has none takes the duplicate's, unless its time was proven as
// it is. False if nothing changes.
inline bool take_stamp(Reading& stored, const Reading& duplicate) {
  const bool holds = stored.time_quality == TimeQuality::synced && duplicate.time_quality != TimeQuality::synced &&
                     std::abs(stored.ts - duplicate.ts) <= duplicate.ts_error_ms.value_or(INT64_MAX);
  if (stored.stamp != 0 || holds) return false;
  if (stored.time_quality != TimeQuality::received && !are_close(stored.ts, duplicate.ts)) stored.device_ts = stored.ts;
  stored.ts = duplicate.ts;
  stored.time_quality = duplicate.time_quality;
  stored.ts_error_ms = duplicate.ts_error_ms;
  stored.stamp = duplicate.stamp;
  stored.stamp_is_guess = duplicate.stamp_is_guess;
  return true;
}

// For two that have no stamp. False if nothing changes.
inline bool take_device_times(Reading& stored, const Reading& duplicate) {
  const bool better_time = duplicate.revises ? revise_time(stored, duplicate) : improve_time(stored, duplicate);
  const bool adds_device_ts =
      !stored.device_ts && duplicate.device_ts &&
      (better_time || stored.time_quality == TimeQuality::received || !are_close(stored.ts, duplicate.device_ts));
  if (adds_device_ts) stored.device_ts = duplicate.device_ts;
  return better_time || adds_device_ts;
}

// Gives `stored` whatever its duplicate knows better. False if that is nothing.
inline bool improve(Reading& stored, const Reading& duplicate) {
  const bool has_stamp = stored.stamp != 0 || duplicate.stamp != 0;
  const bool better_time = has_stamp ? take_stamp(stored, duplicate) : take_device_times(stored, duplicate);
  const bool decoded = may_decode(duplicate, stored);
  if (decoded) stored.payload = duplicate.payload;
  const bool adds_child = stored.child.empty() && !duplicate.child.empty();
  if (adds_child) stored.child = duplicate.child;
  return better_time || decoded || adds_child;
}

// A conflict is resent like any reading, and should be kept once; or twice, if it first came undecoded. Looking back
// only so far, and less once its batch has fetched much, bounds the work that a device stuck on one seq can cause.
// Returns how much text it fetched.
inline std::size_t keep_conflict(Store& store, Stream& stream, const Reading& copy, std::size_t fetched_before = 0) {
  const std::size_t looked_back = fetched_before < (std::size_t{1} << 20) ? 16 : 1;
  std::size_t fetched = 0;
  bool is_known = false;
  for (const Reading& other : store.recent_conflicts(stream.key, copy.seq, looked_back)) {
    fetched += other.payload.size();
    is_known = is_known || (!in_conflict(other, copy) && !may_decode(copy, other));
  }
  ++(is_known ? stream.duplicates : stream.conflicts);
  if (!is_known) store.add_conflict(stream.key, copy);
  return fetched;
}

// If the copy improves the stored reading, adds that to `improved`. `fetched_bytes` is the batch's count of the stored
// text that it has had to read.
inline void absorb_copy(Store& store, Stream& stream, const Reading& copy, std::vector<Reading>& improved,
                        std::size_t& fetched_bytes) {
  std::optional<Reading> stored = store.find_reading(stream.key, copy.seq);
  if (!stored)
    throw StoreError("a reading was neither stored nor found: a trigger left it out, or it was just deleted");
  fetched_bytes += stored->payload.size();
  if (in_conflict(*stored, copy)) {
    fetched_bytes += keep_conflict(store, stream, copy, fetched_bytes);
    return;
  }
  ++stream.duplicates;
  if (!improve(*stored, copy)) return;
  store.update_reading(stream.key, *stored);
  improved.push_back(std::move(*stored));
}

}  // namespace detail
}  // namespace larder::server
