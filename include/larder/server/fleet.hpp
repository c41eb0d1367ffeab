// What a receiver has heard from each device and lane, and when it was listening. These are facts: whether a device
// is late is for a reader to judge. A time of 0 means never, or not known.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "durations.hpp"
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
  UnixMs wake_at = 0;   // when a sleeping device means to connect, or meant to before its will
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
  std::vector<std::int64_t> gaps_ms{};  // between its reports: see add_gap()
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

// The latest gaps between reports or readings, oldest first. Those within a minute are a burst, and count as part of
// the gap after them, so that a burst cannot push the long gaps out.
using Gaps = std::vector<std::int64_t>;
inline constexpr std::size_t gaps_kept = 32;

// False if it only made the last one longer.
inline bool add_gap(Gaps& gaps, std::int64_t gap_ms) {
  if (!gaps.empty() && gaps.back() < minute_ms) {
    gaps.back() += gap_ms;
    return false;
  }
  if (gaps.size() >= gaps_kept) gaps.erase(gaps.begin());
  gaps.push_back(gap_ms);
  return true;
}

// Half of the time passes in gaps of this length or more, so short ones count for little however many they are. The
// two longest may be outages, and are left out. 0 if there has only been a burst.
inline std::int64_t usual_gap_ms(Gaps gaps) {
  if (!gaps.empty() && gaps.back() < minute_ms) gaps.pop_back();
  std::sort(gaps.begin(), gaps.end());
  gaps.resize(gaps.size() - std::min<std::size_t>(gaps.size() / 4, 2));
  std::int64_t half_ms = std::accumulate(gaps.begin(), gaps.end(), std::int64_t{0}) / 2;
  for (const std::int64_t gap_ms : gaps) {
    half_ms -= gap_ms;
    if (half_ms < 0) return gap_ms;
  }
  return 0;
}

inline std::int64_t usual_gap_ms(const Lane& lane) { return usual_gap_ms(lane.gaps_ms); }

}  // namespace larder::server
