#include "status/gaps.hpp"

#include <fmt/core.h>

namespace larder::cli {
namespace {

constexpr std::string_view of_gaps_stream =
    "FROM readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream";

struct GapSide {
  std::string_view beyond;
  std::string_view within_reach;
  std::string_view order;
};
constexpr GapSide before_gap{"r.seq < g.first_seq", "r.seq >= g.first_seq - 200", "DESC"};
// The test against 9e18 keeps the sum from overflowing.
constexpr GapSide after_gap{"r.seq > g.last_seq", "r.seq <= CASE WHEN g.last_seq < 9e18 THEN g.last_seq + 200 END",
                            "ASC"};

// One step along the primary key for each gap, so the number of readings does not matter.
std::string nearest_column(std::string_view column, const GapSide& side) {
  return fmt::format("(SELECT r.{} {} AND {} ORDER BY r.seq {} LIMIT 1)", column, of_gaps_stream, side.beyond,
                     side.order);
}

// A reading that came without a time is dated at about its arrival, which may be days after its neighbours.
std::string trusted_time_column(const GapSide& side) {
  return fmt::format(
      "coalesce((SELECT r.ts {0} AND {1} AND {2} AND r.time_quality = 'synced' ORDER BY r.seq {3} LIMIT 1), "
      "(SELECT ts FROM (SELECT r.ts, r.seq, r.time_quality {0} AND {1} ORDER BY r.seq {3} LIMIT 200) nearby "
      "ORDER BY time_quality = 'received', seq {3} LIMIT 1))",
      of_gaps_stream, side.beyond, side.within_reach, side.order);
}

constexpr std::string_view start_of_next_journal =
    "(SELECT min((SELECT r.ts FROM readings r WHERE r.device = t.device AND r.lane = t.lane AND r.stream = t.stream "
    "ORDER BY r.seq LIMIT 1)) FROM streams t WHERE g.reason = 'abandoned' AND t.device = g.device AND t.lane = g.lane "
    "AND t.stream <> g.stream AND t.last_heard >= s.last_heard)";

std::string gaps_of_device(std::string_view device) {
  return fmt::format(
      "spans g JOIN streams s ON s.device = g.device AND s.lane = g.lane AND s.stream = g.stream "
      "WHERE g.first_seq <= s.head AND g.device {} ?1 ORDER BY g.device, g.lane, g.stream, g.last_seq",
      device.empty() ? ">" : "=");
}

// `tables` has a span as `g`, with its stream as `s`.
void visit_gaps(Snapshot& snapshot, std::string_view tables, sql::Values values, const GapVisitor& visit,
                const std::string& time_before = nearest_column("ts", before_gap),
                const std::string& time_after = nearest_column("ts", after_gap)) {
  const std::string sql = fmt::format(
      "SELECT g.device, g.lane, g.stream, g.first_seq, g.last_seq, s.head, g.reason, {}, {}, {}, {}, s.last_heard, {} "
      "FROM {}",
      nearest_column("seq", before_gap), time_before, nearest_column("seq", after_gap), time_after,
      snapshot.schema_version() >= 2 ? "g.declared_at, s.pruned_before" : "0, 0", tables);
  snapshot.query(sql, values, [&visit](const sql::Row& row) {
    if (row.is_null(0)) return;
    visit({{row.text(0), row.text(1), row.text(2)},
           {{row.integer(3), std::min(row.integer(4), row.integer(5))}, row.text(6), row.integer(12)},
           {row.integer(7), row.integer(8)},
           {row.integer(9), row.integer(10)},
           row.integer(11),
           row.integer(13)});
  });
}

}  // namespace

void scan_gaps(Snapshot& snapshot, std::string_view device, const GapVisitor& visit) {
  visit_gaps(snapshot, gaps_of_device(device), {device}, visit);
}

void scan_dated_gaps(Snapshot& snapshot, std::string_view device, const GapVisitor& visit) {
  visit_gaps(snapshot, gaps_of_device(device), {device}, visit, trusted_time_column(before_gap),
             fmt::format("coalesce({}, {})", trusted_time_column(after_gap), start_of_next_journal));
}

// Only a current stream has pending seqs, and only after `through`. LEFT JOIN keeps both planners to this order.
// Given `s.through` in place of the subquery, PostgreSQL may read all of the stream's spans and then filter them.
void scan_pending_gaps(Snapshot& snapshot, const GapVisitor& visit) {
  constexpr std::string_view tables =
      "lanes l LEFT JOIN streams s ON s.device = l.device AND s.lane = l.lane AND s.stream = l.current_stream "
      "LEFT JOIN spans g ON g.device = l.device AND g.lane = l.lane AND g.stream = l.current_stream "
      "AND g.first_seq <= s.head AND g.reason = '' AND g.last_seq > "
      "(SELECT through FROM streams t WHERE t.device = l.device AND t.lane = l.lane AND t.stream = l.current_stream)";
  visit_gaps(snapshot, tables, {}, visit);
}

}  // namespace larder::cli
