// How each device in a database stands at one moment, and what about it needs attention.
#pragma once

#include <array>
#include <larder/server/ledger.hpp>

#include "children/judgement.hpp"
#include "status/feed_lag.hpp"
#include "status/mishaps.hpp"
#include "status/presence.hpp"
#include "status/undecoded.hpp"

namespace larder::cli {

class Snapshot;

// The values are the exit statuses of a Nagios plugin.
enum class Level { ok, warning, critical };
std::string_view name_of(Level level);

// An event raises the alarm for a day, so that a check clears by itself.
inline constexpr std::int64_t alarm_lasts_ms = server::day_ms;

struct Finding {
  // Worst first.
  enum class Kind {
    refusing,
    shared_id,
    conflicts,
    offline,
    late,
    clock,
    time_sources,
    stuck,
    undelivered,
    undecoded,
    stale,
    backlog,
    silent_children,
    damaged_messages,
    losses
  };
  static constexpr size_t kinds = static_cast<size_t>(Kind::losses) + 1;

  Kind kind;
  Level level;
  std::int64_t size;        // of two findings of one kind, the one with more is worse
  std::string text;         // what happened
  std::string_view advice;  // what to do, in whole sentences
};
std::string_view name_of(Finding::Kind kind);

struct DeviceStatus {
  server::Device device;
  std::vector<server::Lane> lanes{};
  Expectation stated{};
  server::Tally tally{};
  std::map<std::string, std::int64_t> lately_lost{};  // by reason: those declared in the last day

  std::int64_t gaps = 0;              // ranges that are pending or lost
  server::UnixMs backlog_since = 0;   // the time of the reading before the oldest pending one, or 0
  bool backlog_may_be_older = false;  // that reading is not stored, so the time is a later one
  std::vector<UndecodedLane> undecoded_lanes{};
  std::vector<Refusals> refusals{};  // the latest first
  DamagedMessages damaged{};

  // If its times disagree with the receiver's clock: how many devices' do so by about as much, itself included.
  size_t clocks_alike = 0;
  Presence presence = Presence::unknown;
  Patience patience{};
  std::optional<server::Newest> newest{};
  Freshness freshness = Freshness::none;
  std::vector<ChildStatus> children{};  // worst first
  std::vector<Finding> findings{};      // worst first

  [[nodiscard]] Level level() const { return findings.empty() ? Level::ok : findings.front().level; }
  [[nodiscard]] bool is_present() const { return presence == Presence::online || presence == Presence::sleeping; }
  // An operator has said that it should exist, and nothing has come from it.
  [[nodiscard]] bool is_only_listed() const {
    return stated.listed_at != 0 && device.heard_at == 0 && device.link.empty() && lanes.empty();
  }
  [[nodiscard]] std::int64_t count(ChildPresence of_child) const;
  // From the newest reading's time to its arrival, if it had a time.
  [[nodiscard]] std::optional<std::int64_t> delay_ms() const;
};

struct FleetStatus {
  server::UnixMs now = 0;
  server::Listening listening{};
  std::vector<DeviceStatus> devices{};  // worst first
  server::Tally total{};
  std::int64_t gaps = 0;
  std::vector<FeedLag> feeds{};
  std::vector<FeedLag> consumers{};
  bool is_disk_full = false;  // the database's; only SQLite's can be seen

  [[nodiscard]] Level level() const;
  [[nodiscard]] std::int64_t count(Presence presence) const;
  [[nodiscard]] std::int64_t count(ChildPresence presence) const;
  [[nodiscard]] std::int64_t needing_attention() const;
};

inline constexpr std::array all_presences{Presence::online,  Presence::sleeping, Presence::late,
                                          Presence::offline, Presence::unknown,  Presence::retired};

struct StatusQuestion {
  server::UnixMs now = 0;
  std::vector<std::string> devices{};  // all if empty
  std::int64_t stale_after_ms = 0;     // 0 to go by each device's habits
};

// Throws Failure if a receiver has found the database damaged.
void require_undamaged(Snapshot& snapshot);

// Reads no more than a few readings for each gap. Throws Failure for a device that the database does not know.
FleetStatus read_fleet_status(Snapshot& snapshot, const StatusQuestion& question);

// The same levels and counts of readings, from a few rows for each lane however old the database is. It leaves out the
// reasons for losses, and the counts of gaps and duplicates. For a database that a receiver of this release has opened.
FleetStatus read_fleet_summary(Snapshot& snapshot, server::UnixMs now);

}  // namespace larder::cli
