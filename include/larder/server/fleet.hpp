// What a receiver has heard from each device and lane, and when it was listening. These are facts: whether a device
// is late is for a reader to judge. A time of 0 means never, or not known.
#pragma once

#include <algorithm>
#include <vector>

#include "model.hpp"

namespace larder::server {

struct Heartbeat {
  std::int64_t every_s = 0;
  std::int64_t pending = 0;
  std::int64_t free_bytes = 0;
  std::int64_t refused = 0;
  std::int64_t lost = 0;
  std::int64_t wear = 0;
  bool refused_anew = false;     // since its last heartbeat, as firmware before 0.3.0 says; it is not stored
  std::string stuck_lane{};      // a lane that cannot get its next reading through, or empty
  bool clocks_disagree = false;  // the device's time sources contradict each other
};

inline constexpr std::string_view link_online = "online";
inline constexpr std::string_view link_sleeping = "sleeping";
inline constexpr std::string_view link_offline = "offline";
// Not a device's word: its retained link state was cleared, and it has not been heard since.
inline constexpr std::string_view link_retired = "retired";

struct Device {
  std::string id;
  UnixMs heard_at = 0;  // it was alive at this time or later
  std::string link{};   // one of the four above, or empty
  UnixMs link_at = 0;   // before `heard_at` if the device has spoken since
  UnixMs wake_at = 0;   // when a sleeping device means to connect
  Heartbeat heartbeat{};
  UnixMs heartbeat_at = 0;
  UnixMs refused_at = 0;  // the last heartbeat that showed new refusals
  // How far its times were ahead of the receiver's clock when they last disagreed, and when that was. Negative if they
  // were behind.
  std::int64_t clock_offset_ms = 0;
  UnixMs clock_offset_at = 0;
};

// Names a lane's newest reading.
struct Newest {
  std::string stream;  // empty if the lane has no reading
  Seq seq = 0;
  UnixMs ts = 0;
  TimeQuality time_quality = TimeQuality::received;
  UnixMs received_at = 0;
};

// What all of a lane's streams add up to, kept as it changes so that nobody need read the lane's history for it.
struct LaneSummary {
  std::string current_stream{};
  std::int64_t issued = 0;
  std::int64_t lost = 0;
  std::int64_t conflicts = 0;
  std::int64_t pruned = 0;

  friend bool operator!=(const LaneSummary& a, const LaneSummary& b) {
    return std::tie(a.current_stream, a.issued, a.lost, a.conflicts, a.pruned) !=
           std::tie(b.current_stream, b.issued, b.lost, b.conflicts, b.pruned);
  }
};

// A report is a batch that tells of new seqs. The batches of a backlog do not, however fast they come.
struct Lane {
  std::string device;
  std::string name;
  Newest newest{};
  UnixMs reported_at = 0;
  std::string reported_by{};            // the stream
  std::vector<std::int64_t> gaps_ms{};  // between the last few reports, oldest first
  // Reports from a replaced stream that came straight after another stream's. One may be a late delivery; more mean
  // that two devices share the id.
  std::int64_t interleavings = 0;
  UnixMs interleaved_at = 0;
  UnixMs conflict_at = 0;  // the latest
  UnixMs lost_at = 0;      // when a seq was last declared lost, rejected or abandoned
  LaneSummary summary{};
  std::string child_key{};  // the last that a batch gave
};

// The latest unbroken stretch in which some receiver was hearing its broker and could write.
struct Listening {
  UnixMs since = 0;
  UnixMs until = 0;
  UnixMs previous_until = 0;  // the end of the stretch before
};

// A receiver renews `until` this often, so one that is older than the break means that none is listening.
inline constexpr UnixMs listening_renewal_ms = 10'000;
inline constexpr UnixMs listening_break_ms = 30'000;

// How often the lane usually reports, or 0 before its second report. The median, which an outage does not move.
inline std::int64_t usual_gap_ms(const Lane& lane) {
  std::vector<std::int64_t> gaps = lane.gaps_ms;
  std::sort(gaps.begin(), gaps.end());
  return gaps.empty() ? 0 : gaps[gaps.size() / 2];
}

}  // namespace larder::server
