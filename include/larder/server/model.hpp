// The things that a receiver knows about: streams, readings, and spans of seqs that have no reading.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace larder::server {

using Seq = std::int64_t;
using UnixMs = std::int64_t;

// Leaves room in a signed 64-bit column for the seq after a stream's last, and for one past that.
inline constexpr Seq max_seq = std::numeric_limits<Seq>::max() - 2;

// Adds to a count of seqs, or takes from it. It stops at the largest value: two streams that report absurd ranges would
// overflow.
inline void add_to_count(std::int64_t& count, std::int64_t change) {
  count += std::clamp(change, -count, std::numeric_limits<std::int64_t>::max() - count);
}

// Both ends are included.
struct Range {
  Seq first = 1;
  Seq last = 0;

  [[nodiscard]] Seq size() const { return last < first ? 0 : last - first + 1; }
};

struct StreamKey {
  std::string device;
  std::string lane;
  std::string stream;

  friend bool operator<(const StreamKey& a, const StreamKey& b) {
    return std::tie(a.device, a.lane, a.stream) < std::tie(b.device, b.lane, b.stream);
  }
};

// The readings of a stream that were deleted for their age.
struct Pruned {
  std::int64_t count = 0;
  Seq last_seq = 0;              // none had a higher seq
  UnixMs before = 0;             // each was dated before this
  std::int64_t last_cursor = 0;  // none had a higher cursor, in a store that gives cursors
};

struct Stream {
  StreamKey key;
  Seq head = 0;          // the newest seq that the device is known to have issued
  Seq through = 0;       // the device need not send anything up to here again
  bool current = false;  // the one stream of its lane that the device still has
  UnixMs last_heard = 0;
  UnixMs returned_at = 0;       // when it began to speak while not current, or 0
  std::int64_t duplicates = 0;  // copies absorbed
  std::int64_t conflicts = 0;
  Pruned pruned{};
};

// From worst to best.
enum class TimeQuality { received, estimated, synced };

inline std::string_view name_of(TimeQuality quality) {
  if (quality == TimeQuality::synced) return "synced";
  return quality == TimeQuality::estimated ? "estimated" : "received";
}

inline TimeQuality time_quality_named(std::string_view name) {
  if (name == "synced") return TimeQuality::synced;
  return name == "estimated" ? TimeQuality::estimated : TimeQuality::received;
}

struct Reading {
  Seq seq = 0;
  UnixMs ts = 0;
  TimeQuality time_quality = TimeQuality::received;
  UnixMs received_at = 0;
  std::string payload;                        // the text of `values`, byte for byte
  std::optional<UnixMs> device_ts{};          // the time that the device gave, where `ts` is another
  bool revises = false;                       // its sender takes back the time that it gave before; this is not stored
  std::string child{};                        // the sensor behind a gateway that took it, or empty: see child_name.hpp
  std::optional<std::int64_t> ts_error_ms{};  // the most that `ts` can be out, if that is known
  std::uint64_t stamp = 0;      // of its device's tick, by which it can be dated again; 0 if it came without
  bool stamp_is_guess = false;  // it may have been taken before that
};

// The first bytes of a reading that is coming in parts.
struct PartialReading {
  std::string name{};  // empty if there is none
  std::string base64{};
};

// A record that could not become a reading.
struct Rejection {
  Seq seq = 0;
  UnixMs received_at = 0;
  std::string problem;
  std::string record;  // its text: valid UTF-8 without NUL, so that any database takes it
};

// Readings that a lane turned away, for one cause. They have no seqs.
struct Refusal {
  Seq after_seq = 0;  // the stream's newest seq when the first was refused
  std::string cause;
  Seq until_seq = 0;  // and when the last was
  std::int64_t count = 0;
  UnixMs reported_at = 0;  // when the count last rose
  std::int64_t id = 0;     // tells apart those with one seq and cause, as after a reboot
};

// A device's answer to a command.
struct CommandAnswer {
  std::string id;
  std::string outcome;
  std::string why;  // empty if the outcome says it all
};

// The reasons that the receiver gives. All others are a device's.
inline constexpr std::string_view reason_rejected = "rejected";
inline constexpr std::string_view reason_abandoned = "abandoned";

// Seqs that have no reading. Every seq of a stream, issued or not, is a reading or in exactly one span.
struct Span {
  Range range;
  std::string reason;      // why they are lost; empty while they are awaited
  UnixMs declared_at = 0;  // when the last of them was declared lost; 0 if that is not known

  [[nodiscard]] bool awaited() const { return reason.empty(); }
};

}  // namespace larder::server
