#include "status/fleet_status.hpp"

#include <larder/server/clocks.hpp>

#include "common/failure.hpp"
#include "export/selection.hpp"
#include "status/children.hpp"
#include "status/disk.hpp"
#include "status/findings.hpp"
#include "status/gaps.hpp"
#include "status/order.hpp"

namespace larder::cli {
namespace {

using Facts = std::map<std::string, DeviceStatus>;

Facts gather_present_facts(Snapshot& snapshot, server::UnixMs now) {
  Facts facts;
  for (server::Device& device : snapshot.devices()) facts[device.id].device = device;
  for (server::Lane& lane : snapshot.lanes()) facts[lane.device].lanes.push_back(lane);
  scan_undecoded_lanes(snapshot,
                       [&facts](const UndecodedLane& lane) { facts[lane.device].undecoded_lanes.push_back(lane); });
  scan_expectations(snapshot, [&facts](const std::string& id, const Expectation& stated) {
    facts[id].device.id = id;
    facts[id].stated = stated;
  });
  scan_refusals(snapshot, now - alarm_lasts_ms,
                [&facts](const std::string& id, const Refusals& of_cause) { facts[id].refusals.push_back(of_cause); });
  scan_damaged_messages(
      snapshot, [&facts](const std::string& id, const DamagedMessages& damaged) { facts[id].damaged = damaged; });
  return facts;
}

// With no stored reading before the gap, what came before it was pruned or lost, or it begins the stream. Then the
// next stored reading, or the time up to which the stream was pruned, still shows that the gap is old.
server::UnixMs start_of_backlog(const SeqGap& gap) {
  if (gap.before.seq != 0) return gap.before.ts;
  if (gap.after.seq == 0) return gap.pruned_before;
  return gap.pruned_before == 0 ? gap.after.ts : std::min(gap.pruned_before, gap.after.ts);
}

void note_backlog(DeviceStatus& status, const SeqGap& gap) {
  const server::UnixMs since = gap.span.awaited() ? start_of_backlog(gap) : 0;
  if (since == 0 || (status.backlog_since != 0 && status.backlog_since <= since)) return;
  status.backlog_since = since;
  status.backlog_may_be_older = gap.before.seq == 0;
}

void tally_from_history(Snapshot& snapshot, Facts& facts, server::UnixMs now) {
  for (auto& [id, tally] : server::read_ledger(snapshot).devices) facts[id].tally = std::move(tally);
  scan_gaps(snapshot, "", [&facts, now](const SeqGap& gap) {
    DeviceStatus& status = facts[gap.key.device];
    ++status.gaps;
    if (!gap.span.awaited() && now - gap.span.declared_at < alarm_lasts_ms)
      server::add_to_count(status.lately_lost[gap.span.reason], gap.span.range.size());
    note_backlog(status, gap);
  });
}

void tally_from_summaries(Snapshot& snapshot, Facts& facts) {
  snapshot.query(
      "SELECT device, issued, lost, conflicts, (SELECT last_heard FROM streams s "
      "WHERE s.device = l.device AND s.lane = l.lane AND s.stream = l.current_stream), l.pruned FROM lanes l",
      {}, [&facts](const sql::Row& row) {
        const std::int64_t lost = row.integer(2);
        const std::int64_t pruned = row.integer(5);
        facts[row.text(0)].tally +=
            {row.integer(1) - lost - pruned, 0, lost, {}, 0, row.integer(3), row.integer(4), pruned};
      });
  scan_pending_gaps(snapshot, [&facts](const SeqGap& gap) {
    DeviceStatus& status = facts[gap.key.device];
    server::add_to_count(status.tally.pending, gap.span.range.size());
    server::add_to_count(status.tally.stored, -gap.span.range.size());
    note_backlog(status, gap);
  });
}

// A reading that has come since, with a time of its own that is close to its arrival, shows that the clocks agree
// again.
bool has_clock_come_right(const DeviceStatus& status, server::UnixMs now) {
  const server::UnixMs disagreed_at = status.device.clock_offset_at;
  const bool has_clock_gone_back = disagreed_at > now + server::max_clock_offset_ms;
  return std::any_of(status.lanes.begin(), status.lanes.end(), [&](const server::Lane& lane) {
    const server::Newest& newest = lane.newest;
    const bool is_since = has_clock_gone_back ? newest.received_at <= now : newest.received_at > disagreed_at;
    return is_since && newest.time_quality == server::TimeQuality::synced &&
           std::abs(newest.received_at - newest.ts) <= server::max_clock_offset_ms;
  });
}

// An operator who allows old data has devices whose readings reach them late, and that looks like a slow clock.
bool has_clock_offset(const DeviceStatus& status, const StatusQuestion& question) {
  const server::Device& device = status.device;
  const bool is_allowed = device.clock_offset_ms < 0 && -device.clock_offset_ms <= question.stale_after_ms;
  return server::disagreed_lately(device, question.now) && !is_allowed && !has_clock_come_right(status, question.now);
}

void compare_clocks(Facts& facts, const StatusQuestion& question) {
  std::vector<DeviceStatus*> disagreeing;
  std::vector<std::int64_t> offsets;
  for (auto& [id, status] : facts) {
    if (!has_clock_offset(status, question)) continue;
    disagreeing.push_back(&status);
    offsets.push_back(status.device.clock_offset_ms);
  }
  std::sort(offsets.begin(), offsets.end());
  for (DeviceStatus* status : disagreeing) {
    status->clocks_alike = server::count_alike(offsets, status->device.clock_offset_ms);
  }
}

void judge_device(DeviceStatus& status, const FleetStatus& fleet, const ChildRecords& children,
                  std::int64_t given_stale_after_ms) {
  status.patience = patience_with(status.device, status.lanes, status.stated);
  if (given_stale_after_ms != 0) status.patience.stale_ms = given_stale_after_ms;
  status.presence = judge_presence(status.device, status.patience, status.stated.listed_at, fleet.listening, fleet.now);
  // Its messages may have come, and failed to be stored.
  const bool is_missed = status.presence == Presence::late || status.presence == Presence::offline;
  if (is_missed && fleet.is_disk_full) status.presence = Presence::unknown;
  status.newest = newest_reading(status.lanes);
  status.freshness =
      judge_freshness(status.newest, status.stated.on_events ? fleet.now : status.patience.stale_ms, fleet.now);
  status.children = children_of(status, children, given_stale_after_ms, fleet.now);
  status.findings = findings_of(status, fleet, given_stale_after_ms != 0);
}

FleetStatus judge_fleet(Snapshot& snapshot, Facts facts, const StatusQuestion& question) {
  const std::vector<std::string>& wanted = question.devices;
  FleetStatus fleet{question.now, snapshot.listening()};
  fleet.feeds = read_feed_lags(snapshot, question.now);
  fleet.consumers = read_consumer_lags(snapshot, question.now);
  fleet.is_disk_full = has_full_disk(snapshot);
  compare_clocks(facts, question);
  const ChildRecords children = read_present_children(snapshot, question.now);
  fleet.devices.reserve(facts.size());
  for (auto& [id, status] : facts) {
    if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), id) == wanted.end()) continue;
    judge_device(status, fleet, children, question.stale_after_ms);
    fleet.total += status.tally;
    fleet.gaps += status.gaps;
    fleet.devices.push_back(std::move(status));
  }
  std::sort(fleet.devices.begin(), fleet.devices.end(), is_worse);
  return fleet;
}

}  // namespace

std::string_view name_of(Level level) {
  constexpr std::array names{"ok", "warning", "critical"};
  return names.at(static_cast<size_t>(level));
}

std::string_view name_of(Finding::Kind kind) {
  constexpr std::array names{"refusing", "shared_id",    "conflicts",       "offline",          "late",
                             "clock",    "time_sources", "stuck",           "undelivered",      "undecoded",
                             "stale",    "backlog",      "silent_children", "damaged_messages", "losses"};
  return names.at(static_cast<size_t>(kind));
}

std::optional<std::int64_t> DeviceStatus::delay_ms() const {
  if (!newest || newest->time_quality == server::TimeQuality::received) return std::nullopt;
  return newest->received_at - newest->ts;
}

std::int64_t DeviceStatus::count(ChildPresence of_child) const {
  return std::count_if(children.begin(), children.end(), [=](const auto& child) { return child.presence == of_child; });
}

Level FleetStatus::level() const {
  if (!is_listening(listening, now) || is_disk_full) return Level::critical;
  return devices.empty() ? Level::ok : devices.front().level();
}

std::int64_t FleetStatus::count(Presence presence) const {
  return std::count_if(devices.begin(), devices.end(), [=](const auto& status) { return status.presence == presence; });
}

std::int64_t FleetStatus::count(ChildPresence presence) const {
  std::int64_t children = 0;
  for (const DeviceStatus& status : devices) children += status.count(presence);
  return children;
}

std::int64_t FleetStatus::needing_attention() const {
  return std::count_if(devices.begin(), devices.end(), [](const auto& status) { return status.level() != Level::ok; });
}

void require_undamaged(Snapshot& snapshot) {
  if (const std::optional<std::string> sign = snapshot.damage()) {
    throw Failure(EX_DATAERR,
                  "the database is damaged (" + *sign + "), and no receiver stores in it. Restore a backup");
  }
}

FleetStatus read_fleet_status(Snapshot& snapshot, const StatusQuestion& question) {
  require_known_devices(snapshot, question.devices);
  Facts facts = gather_present_facts(snapshot, question.now);
  tally_from_history(snapshot, facts, question.now);
  return judge_fleet(snapshot, std::move(facts), question);
}

FleetStatus read_fleet_summary(Snapshot& snapshot, server::UnixMs now) {
  snapshot.plan_by_keys();
  Facts facts = gather_present_facts(snapshot, now);
  tally_from_summaries(snapshot, facts);
  return judge_fleet(snapshot, std::move(facts), {now});
}

}  // namespace larder::cli
