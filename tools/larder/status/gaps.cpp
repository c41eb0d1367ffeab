#include "status/gaps.hpp"

#include <fmt/core.h>

namespace larder::cli {
namespace {

// One step along the primary key for each gap, so the number of readings does not matter.
std::string neighbour_columns(std::string_view nearest_first) {
  constexpr std::string_view pick =
      "(SELECT r.{} FROM readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream AND {} LIMIT "
      "1)";
  return fmt::format(pick, "seq", nearest_first) + ", " + fmt::format(pick, "ts", nearest_first);
}

// `tables` has a span as `g`, with its stream as `s`.
void visit_gaps(Snapshot& snapshot, std::string_view tables, sql::Values values, const GapVisitor& visit) {
  const std::string sql = fmt::format(
      "SELECT g.device, g.lane, g.stream, g.first_seq, g.last_seq, s.head, g.reason, {}, {}, s.last_heard, {} FROM {}",
      neighbour_columns("r.seq < g.first_seq ORDER BY r.seq DESC"),
      neighbour_columns("r.seq > g.last_seq ORDER BY r.seq"),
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
  const std::string tables = fmt::format(
      "spans g JOIN streams s ON s.device = g.device AND s.lane = g.lane AND s.stream = g.stream "
      "WHERE g.first_seq <= s.head AND g.device {} ?1 ORDER BY g.device, g.lane, g.stream, g.last_seq",
      device.empty() ? ">" : "=");
  visit_gaps(snapshot, tables, {device}, visit);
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
