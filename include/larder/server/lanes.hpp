// Keeps a lane's record: which reading is its newest, how often it reports, and whether its streams take turns.
#pragma once

#include "fleet.hpp"

namespace larder::server::detail {

inline Newest as_newest(const Stream& stream, const Reading& reading) {
  return {stream.key.stream, reading.seq, reading.ts, reading.time_quality, reading.received_at};
}

// A clock that was set ahead must not keep its reading the newest until the real time gets there.
template <typename Dated>
bool has_firm_time(const Dated& reading) {
  constexpr UnixMs allowed_lead_ms = 60'000;
  return reading.time_quality == TimeQuality::synced && reading.ts <= reading.received_at + allowed_lead_ms;
}

// By time where both times are firm. Otherwise by seq: an undated backlog bears the time of its arrival.
inline bool is_newer(const Stream& stream, const Reading& reading, const Newest& newest) {
  if (newest.stream.empty()) return true;
  // A tick only rises, whatever times its readings have been given so far.
  if (reading.stamp != 0 && stream.key.stream == newest.stream) return reading.seq > newest.seq;
  if (has_firm_time(reading) && has_firm_time(newest) && reading.ts != newest.ts) return reading.ts > newest.ts;
  return stream.key.stream == newest.stream ? reading.seq > newest.seq : stream.current;
}

// `sent` is the batch's sent_since().
inline void note_report(Lane& lane, const Stream& stream, UnixMs sent) {
  if (sent == 0) return;
  if (!stream.current && lane.reported_by != stream.key.stream) {
    ++lane.interleavings;
    lane.interleaved_at = sent;
  }
  if (lane.reported_at != 0 && sent > lane.reported_at) add_gap(lane.gaps_ms, sent - lane.reported_at);
  lane.reported_at = sent;
  lane.reported_by = stream.key.stream;
}

}  // namespace larder::server::detail
