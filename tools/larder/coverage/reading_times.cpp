#include "coverage/reading_times.hpp"

#include <fmt/core.h>

#include <charconv>

#include "status/wording.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// Every name differs from the empty one.
const char* lane_test(const Selection& selection) { return selection.lane.empty() ? "<>" : "="; }

const char* child_in_query(const Selection& selection) { return selection.child.empty() ? "''" : "child"; }

// The row has the quality in `column`, and the error after it.
void count_unproven(UnprovenTimes& times, const sql::Row& row, int column, std::int64_t readings = 1) {
  const server::TimeQuality quality = server::time_quality_named(row.view(column));
  if (quality == server::TimeQuality::received) times.received += readings;
  if (quality != server::TimeQuality::estimated) return;
  times.estimated += readings;
  if (row.is_null(column + 1)) times.unbounded += readings;
  times.worst_error_ms = std::max(times.worst_error_ms, row.integer(column + 1));
}

ReadingTimes& times_of_child(TimesByChild& times, std::string_view child) {
  const auto found = times.find(child);
  return found != times.end() ? found->second : times[std::string(child)];
}

// It reads each row where it lies. For a whole fleet, that is several times slower than the two ways below.
void scan_device_times(Snapshot& snapshot, const std::string& device, const Selection& selection,
                       const TimesVisitor& visit) {
  TimesByChild times;
  snapshot.query(
      fmt::format("SELECT ts, time_quality, {} FROM readings "
                  "WHERE device = ?1 AND lane {} ?2 AND ts >= ?3 AND ts < ?4",
                  snapshot.schema_version() >= first_schema_with_children ? "ts_error_ms, child" : "NULL, ''",
                  lane_test(selection)),
      {device, selection.lane, selection.from, selection.to}, [&times](const sql::Row& row) {
        ReadingTimes& of_child = times_of_child(times, row.view(3));
        of_child.all.push_back(row.integer(0));
        count_unproven(of_child.unproven, row, 1);
      });
  visit(device, times);
}

bool is_gateway(const DeviceStatus& status) {
  return std::any_of(status.lanes.begin(), status.lanes.end(),
                     [](const auto& lane) { return !lane.child_key.empty(); });
}

// The index on time has each reading's time and cursor. The qualities are only in the table, which is in the order of
// cursors, so one pass over a part of it finds them.
void scan_sqlite_times(Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection,
                       const TimesVisitor& visit) {
  const std::string from_index = fmt::format(
      "SELECT ts, cursor FROM larder_stream_ids CROSS JOIN larder_readings USING (stream_id) "
      "WHERE device = ?1 AND lane {} ?2 AND ts >= ?3 AND ts < ?4",
      lane_test(selection));
  std::map<std::string, UnprovenTimes, std::less<>> unproven;
  Cursor lowest = std::numeric_limits<Cursor>::max();
  Cursor highest = 0;
  for (const DeviceStatus& status : fleet.devices) {
    const std::string& device = status.device.id;
    if (is_gateway(status)) {
      scan_device_times(snapshot, device, selection, visit);
      continue;
    }
    unproven[device] = {};
    TimesByChild times;
    std::vector<server::UnixMs>& all = times[""].all;
    snapshot.query(from_index, {device, selection.lane, selection.from, selection.to}, [&](const sql::Row& row) {
      all.push_back(row.integer(0));
      const Cursor cursor = row.integer(1);
      lowest = std::min(lowest, cursor);
      highest = std::max(highest, cursor);
    });
    visit(device, times);
  }
  snapshot.query(fmt::format("SELECT device, time_quality, ts_error_ms FROM readings_by_cursor WHERE time_quality <> "
                             "'synced' AND lane {} ?1 AND +ts >= ?2 AND +ts < ?3 AND cursor BETWEEN ?4 AND ?5",
                             lane_test(selection)),
                 {selection.lane, selection.from, selection.to, lowest, highest}, [&unproven](const sql::Row& row) {
                   const auto found = unproven.find(row.view(0));
                   if (found != unproven.end()) count_unproven(found->second, row, 1);
                 });
  for (const auto& [device, counts] : unproven) {
    TimesByChild times{{"", {{}, counts}}};
    visit(device, times);
  }
}

// `offsets` has eight hexadecimal digits for each. Returns how many they are.
std::int64_t append_times(std::vector<server::UnixMs>& times, server::UnixMs start, std::string_view offsets) {
  constexpr size_t digits = 8;
  for (size_t at = 0; at + digits <= offsets.size(); at += digits) {
    std::uint32_t offset_ms = 0;
    std::from_chars(&offsets[at], &offsets[at] + digits, offset_ms, 16);
    times.push_back(start + offset_ms);
  }
  return static_cast<std::int64_t>(offsets.size() / digits);
}

// A day at a time, and a row for each series in it: to send a row costs the server more than to find it. Left to
// itself, the planner sorts each day's readings on disk, and compiles the query anew for each day.
void scan_postgres_times(Snapshot& snapshot, const Selection& selection, const TimesVisitor& visit) {
  snapshot.query(
      "SELECT set_config('work_mem', '64MB', true), set_config('jit', 'off', true), set_config('enable_sort', 'off', "
      "true)",
      {}, [](const sql::Row&) {});
  const std::string of_day = fmt::format(
      "SELECT device, child, time_quality, max(ts_error_ms), "
      "encode(string_agg(int4send(CAST(ts - ?1 AS INTEGER)), ''), 'hex') FROM readings "
      "WHERE ts >= ?1 AND ts < ?2 AND lane {} ?3 GROUP BY device, child, time_quality, ts_error_ms IS NULL",
      lane_test(selection));
  const auto next_time = [&](server::UnixMs from) {
    server::UnixMs next = selection.to;
    snapshot.query("SELECT ts FROM readings WHERE ts >= ?1 ORDER BY ts LIMIT 1", {from},
                   [&next](const sql::Row& row) { next = row.integer(0); });
    return next;
  };
  for (server::UnixMs start = next_time(selection.from); start < selection.to;) {
    const server::UnixMs end = start + std::min(day_ms, selection.to - start);
    std::map<std::string, TimesByChild> day;
    snapshot.query(of_day, {start, end, selection.lane}, [&](const sql::Row& row) {
      ReadingTimes& times = times_of_child(day[row.text(0)], row.view(1));
      count_unproven(times.unproven, row, 2, append_times(times.all, start, row.view(4)));
    });
    for (auto& [device, times] : day) visit(device, times);
    start = next_time(end);
  }
  snapshot.query("SET LOCAL enable_sort TO DEFAULT", {}, [](const sql::Row&) {});
}

}  // namespace

void scan_reading_times(Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection,
                        const TimesVisitor& visit) {
  if (!selection.devices.empty() || snapshot.schema_version() < first_schema_with_children) {
    for (const DeviceStatus& status : fleet.devices) scan_device_times(snapshot, status.device.id, selection, visit);
  } else if (snapshot.is_sqlite()) {
    scan_sqlite_times(snapshot, fleet, selection, visit);
  } else {
    scan_postgres_times(snapshot, selection, visit);
  }
}

std::pair<server::UnixMs, server::UnixMs> first_and_last_time(Snapshot& snapshot, const std::string& device,
                                                              const Selection& selection) {
  std::pair<server::UnixMs, server::UnixMs> times;
  snapshot.query(fmt::format("SELECT min(ts), max(ts) FROM readings "
                             "WHERE device = ?1 AND lane {} ?2 AND {} = ?3 AND ts >= ?4 AND ts < ?5",
                             lane_test(selection), child_in_query(selection)),
                 {device, selection.lane, selection.child, selection.from, selection.to},
                 [&times](const sql::Row& row) {
                   times = {row.integer(0), row.integer(1)};
                 });
  return times;
}

// In the order of the primary key, a device's oldest readings come first. A child has an index of its own.
bool has_earlier_reading(Snapshot& snapshot, const std::string& device, const Selection& selection) {
  bool found = false;
  snapshot.query(fmt::format("SELECT 1 FROM readings WHERE device = ?1 AND lane {} ?2 AND {} = ?3 AND {} LIMIT 1",
                             lane_test(selection), child_in_query(selection),
                             snapshot.is_sqlite()      ? "ts < ?4"
                             : selection.child.empty() ? "ts + 0 < ?4 ORDER BY lane, stream, seq"
                                                       : "ts < ?4 ORDER BY child, device, ts"),
                 {device, selection.lane, selection.child, selection.from},
                 [&found](const sql::Row&) { found = true; });
  return found;
}

}  // namespace larder::cli
