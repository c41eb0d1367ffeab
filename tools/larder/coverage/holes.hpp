// How complete a period is, for each device and child. `larder coverage` and the report both show this.
#pragma once

#include "export/selection.hpp"
#include "status/fleet_status.hpp"

namespace larder::cli {

// The other reasons for a hole are those of losses.
inline constexpr std::string_view why_pending = "pending";
inline constexpr std::string_view why_refused = "refused";
inline constexpr std::string_view why_silent = "silent";

// Its times are those of the readings beside it, and may lie outside the period.
struct Hole {
  server::UnixMs from = 0;
  server::UnixMs to = 0;
  std::string why;
  bool is_from_guess = false;  // no stored reading is before it, so `from` follows from its count
  bool is_gateways = false;    // a child's, which a hole of its gateway explains

  // A silence has none of these.
  std::int64_t count = 0;
  std::string lane{};
  std::string stream{};
  server::Range seqs{};      // empty for refusals
  server::Seq next_seq = 0;  // the first stored one after `seqs`, or 0
  std::string cause{};       // of refusals
};

// Of the readings that are stored. All but these are `synced`.
struct UnprovenTimes {
  std::int64_t estimated = 0;
  std::int64_t received = 0;
  std::int64_t unbounded = 0;       // estimates without a `ts_error_ms`
  std::int64_t worst_error_ms = 0;  // of the other estimates
};

// Of a device with all of its children, or of one child.
struct Coverage {
  std::string name;
  std::int64_t stored = 0;
  UnprovenTimes times{};
  std::vector<Hole> holes{};  // the earliest first

  [[nodiscard]] std::int64_t synced() const { return stored - times.estimated - times.received; }
};

struct DeviceCoverage : Coverage {
  server::UnixMs final_through = 0;  // no reading from before this can still come; 0 if that is not known
  server::UnixMs pruned_before = 0;  // 0 unless `larder prune` has deleted some of its readings
  std::vector<Coverage> children{};  // by name

  [[nodiscard]] bool has_holes() const;
};

// One for each of `fleet.devices`, in that order. `fleet` is from read_fleet_status() on the same snapshot, for the
// selection's devices. It reads the time of each reading in the period once.
std::vector<DeviceCoverage> read_coverage(Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection);

// Such as "240 refused for lack of room", or "no readings".
std::string describe(const Hole& hole);

}  // namespace larder::cli
