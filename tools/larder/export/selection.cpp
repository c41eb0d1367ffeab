#include "export/selection.hpp"

#include <fmt/core.h>

#include <set>

#include "children/forget_notice.hpp"
#include "common/failure.hpp"
#include "export/times.hpp"
#include "store/rows.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// Each noun is a column of the table named by its plural.
void require_known_name(Snapshot& snapshot, std::string_view noun, std::string_view name) {
  bool known = false;
  snapshot.query(fmt::format("SELECT 1 FROM {0}s WHERE {0} = ?1 LIMIT 1", noun), {name},
                 [&known](const sql::Row&) { known = true; });
  if (!known) throw Failure(EX_DATAERR, fmt::format("the database has no {} named \"{}\"", noun, name));
}

void require_known_child(Snapshot& snapshot, const Selection& selection) {
  bool known = false;
  if (snapshot.schema_version() >= first_schema_with_children && is_child_name(selection.child)) {
    const auto look = [&](const std::string& condition, sql::Values values) {
      snapshot.query("SELECT 1 FROM readings WHERE child = ?1 " + condition + " LIMIT 1", values,
                     [&known](const sql::Row&) { known = true; });
    };
    if (selection.devices.empty()) look("", {selection.child});
    for (const std::string& device : selection.devices) look("AND device = ?2", {selection.child, device});
  }
  if (known) return;
  throw Failure(EX_DATAERR, fmt::format("the database has no reading of a child named \"{}\"{}. larder status --all "
                                        "lists the children",
                                        selection.child, selection.devices.empty() ? "" : " on that device"));
}

}  // namespace

bool Selection::includes_lane(std::string_view device, std::string_view name) const {
  return (devices.empty() || std::binary_search(devices.begin(), devices.end(), device)) &&
         (lane.empty() || lane == name);
}

bool Selection::includes(const ReadingView& reading) const {
  return includes_lane(reading.device, reading.lane) && reading.ts >= from && reading.ts < to &&
         (child.empty() || child == reading.child);
}

void require_known_devices(Snapshot& snapshot, const std::vector<std::string>& devices) {
  for (const std::string& device : devices) require_known_name(snapshot, "device", device);
}

Selection resolve_selection(Snapshot& snapshot, const SelectionOptions& options, server::UnixMs now) {
  const std::set<std::string> devices(options.devices.begin(), options.devices.end());
  Selection selection{{devices.begin(), devices.end()}, options.lane};
  if (!options.from.empty()) selection.from = parse_time("--from", options.from, now);
  if (!options.to.empty()) selection.to = parse_time("--to", options.to, now);
  if (selection.from >= selection.to)
    throw Failure(EX_USAGE, "--from must be earlier than --to, which is not included");
  require_known_devices(snapshot, selection.devices);
  if (!options.lane.empty()) require_known_name(snapshot, "lane", options.lane);
  selection.child = options.child;
  if (!options.child.empty()) require_known_child(snapshot, selection);
  return selection;
}

void scan_readings(Snapshot& snapshot, const Selection& selection,
                   const std::function<void(const ReadingView&)>& visit) {
  // Every name differs from the empty one.
  const auto test = [](bool named) { return named ? "=" : "<>"; };
  // To save a sort, SQLite would go by its index on seqs, and read every reading to find the last hour's.
  const bool is_period = selection.from != Selection().from || selection.to != Selection().to;
  const bool needs_sort =
      (is_period || !selection.child.empty()) && snapshot.is_sqlite() && snapshot.schema_version() >= 2;
  // PostgreSQL may take any range of times for a narrow one, and read the whole index on time for each device.
  const char* ts = is_period ? "ts" : "ts + 0";
  const std::string sql = fmt::format(
      "SELECT {0} FROM readings WHERE device {1} ?1 AND lane {2} ?2 AND {3} >= ?3 AND {3} < ?4 AND {4} = ?5 "
      "ORDER BY device, lane, stream, {5}seq",
      rows::columns(rows::readings, snapshot.schema_version()), test(!selection.devices.empty()),
      test(!selection.lane.empty()), ts, selection.child.empty() ? "''" : "child", needs_sort ? "+" : "");
  for (const std::string& device : selection.devices.empty() ? std::vector<std::string>{""} : selection.devices) {
    snapshot.query(
        sql, {device, selection.lane, selection.from, selection.to, selection.child}, [&visit](const sql::Row& row) {
          visit({row.view(0), row.view(1), row.view(2), row.integer(3), row.integer(4), row.view(5), row.integer(6),
                 row.view(7), row.optional_integer(8), row.view(9), row.optional_integer(10)});
        });
  }
}

}  // namespace larder::cli
