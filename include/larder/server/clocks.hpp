// Finds that a device's times disagree with the receiver's clock. One device cannot show which clock is wrong. Several
// that are out by about as much point to the receiver's.
#pragma once

#include <cstdlib>

#include "batch.hpp"
#include "durations.hpp"
#include "fleet.hpp"

namespace larder::server {

// Clocks that are closer than this agree.
inline constexpr std::int64_t max_clock_offset_ms = 60'000;
// This many devices with alike offsets make the receiver's clock the likely culprit.
inline constexpr std::size_t many_devices = 3;

// True for a day after the device's times last disagreed. The day is counted on both clocks, as the reader's own may
// be either of them.
inline bool disagreed_lately(const Device& device, UnixMs now) {
  const auto is_within_a_day = [now](UnixMs at) { return std::abs(now - at) < day_ms; };
  return device.clock_offset_ms != 0 &&
         (is_within_a_day(device.clock_offset_at) || is_within_a_day(device.clock_offset_at + device.clock_offset_ms));
}

// How many of the `sorted` offsets are from half to twice `offset_ms`. The range is wide because a reading's own age is
// part of its offset.
inline std::size_t count_alike(const std::vector<std::int64_t>& sorted, std::int64_t offset_ms) {
  const auto [low, high] = std::minmax({offset_ms / 2, offset_ms * 2});
  return static_cast<std::size_t>(std::upper_bound(sorted.begin(), sorted.end(), high) -
                                  std::lower_bound(sorted.begin(), sorted.end(), low));
}

namespace detail {

// The offset that one reading shows by itself, or 0. An estimate shows none, since a tick may drift.
inline std::int64_t offset_shown_by(const Reading& reading) {
  constexpr UnixMs year_10000 = 253'402'300'800'000;
  const UnixMs given = reading.device_ts.value_or(reading.ts);
  if (reading.stamp != 0 && !reading.device_ts) return 0;
  // Such a time comes from a clock that was never set, or is in another unit. It says nothing about ours.
  if (given < earliest_ts || given >= year_10000) return 0;
  if (reading.device_ts && reading.time_quality != TimeQuality::received) return given - reading.ts;
  if (!reading.device_ts && reading.time_quality != TimeQuality::synced) return 0;
  return std::max<std::int64_t>(given - reading.received_at, 0);
}

// An old time may be a backlog, or imported history. It shows a clock that is behind ours only if the reading is dated
// before a report that did not know of it yet, and the two clocks have advanced alike since the lane's last reading.
inline bool lags_steadily(const Reading& reading, const Lane& lane) {
  const Newest& last = lane.newest;
  if (reading.stamp != 0) return false;
  if (reading.time_quality != TimeQuality::synced || last.time_quality != TimeQuality::synced) return false;
  if (reading.ts <= last.ts || reading.ts >= lane.reported_at - max_clock_offset_ms) return false;
  const std::int64_t passed_ms = reading.received_at - last.received_at;
  return std::abs(reading.ts - last.ts - passed_ms) <= 2000 + passed_ms / 10;
}

// How far the batch shows its device's clock to be ahead of ours: negative if behind, and 0 if it shows no
// disagreement. `lane` is as it was before the batch.
inline std::int64_t clock_offset_in(const Batch& batch, const Lane& lane, bool is_report) {
  for (auto reading = batch.readings.rbegin(); reading != batch.readings.rend(); ++reading) {
    const bool is_live = is_report && reading->seq == batch.head;
    const std::int64_t offset_ms =
        is_live && lags_steadily(*reading, lane) ? reading->ts - reading->received_at : offset_shown_by(*reading);
    if (std::abs(offset_ms) > max_clock_offset_ms) return offset_ms;
  }
  return 0;
}

inline void note_clock_offset(Device& device, std::int64_t offset_ms, UnixMs now) {
  if (offset_ms == 0 && disagreed_lately(device, now)) return;
  device.clock_offset_ms = offset_ms;
  device.clock_offset_at = offset_ms != 0 ? now : 0;
}

}  // namespace detail
}  // namespace larder::server
