// The dating that no receipt waits for: rows that a batch left stale, and points of a clock that has been stepped. It
// is done in short transactions.
#pragma once

#include "../lanes.hpp"
#include "own_clock.hpp"
#include "redater.hpp"

namespace larder::server {

// Keeps each lane's record of its newest reading in step. `held` is one that the caller is going to put, or null.
// Returns whether that has changed.
inline bool follow_redated(Store& store, const std::vector<Redated>& rows, Lane* held = nullptr) {
  bool has_changed = false;
  for (auto row = rows.begin(); row != rows.end();) {
    const bool is_held = held != nullptr && held->name == row->key.lane;
    std::optional<Lane> other = is_held ? std::nullopt : store.find_lane(row->key);
    Lane* const lane = is_held ? held : other ? &*other : nullptr;
    for (const std::string& name = row->key.lane; row != rows.end() && row->key.lane == name; ++row) {
      if (lane == nullptr || lane->newest.stream != row->key.stream || lane->newest.seq != row->reading.seq) continue;
      lane->newest.ts = row->reading.ts;
      lane->newest.time_quality = row->reading.time_quality;
      has_changed = has_changed || is_held;
      if (!is_held) store.put_lane(*lane);
    }
  }
  return has_changed;
}

struct Upkept {
  std::string device;  // empty if there was nothing to do
  std::size_t redated = 0;
};

// One transaction, for one device. Throws StoreError.
inline Upkept keep_up(Store& store, OwnClock& own_clock) {
  constexpr std::size_t most_rows = 2000;
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  Transaction transaction(store);
  const ClockKey* const due = own_clock.next_due();
  std::optional<std::pair<ClockKey, Stamp>> stale = due == nullptr ? store.stale_clock_page() : std::nullopt;
  if (due == nullptr && !stale) return {};
  const ClockKey key = due != nullptr ? *due : stale->first;
  store.hold_device(key.device);
  Redater redater(store, key, most_rows);
  // A machine that was paused sees a step too, though its clock was right. The device's tick can tell.
  if (due != nullptr)
    redater.amend(
        own_clock.last_stamp(key), [&](Point& point) { return own_clock.correct(key, point); }, true);
  for (; stale && !(key < stale->first) && !(stale->first < key) && redater.rows_left() != 0 &&
         redater.fetched_bytes() < most_bytes;
       stale = store.stale_clock_page())
    redater.resume(stale->second);
  follow_redated(store, redater.redated());
  transaction.commit();
  own_clock.done(key);
  return {key.device, redater.redated().size()};
}

}  // namespace larder::server
