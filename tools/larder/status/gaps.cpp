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

}  // namespace

void scan_gaps(Snapshot& snapshot, std::string_view device, const std::function<void(const Gap&)>& visit) {
  const std::string sql = fmt::format(
      "SELECT g.device, g.lane, g.stream, g.first_seq, g.last_seq, s.head, g.reason, {}, {} "
      "FROM spans g JOIN streams s ON s.device = g.device AND s.lane = g.lane AND s.stream = g.stream "
      "WHERE g.first_seq <= s.head AND g.device {} ?1 ORDER BY g.device, g.lane, g.stream, g.last_seq",
      neighbour_columns("r.seq < g.first_seq ORDER BY r.seq DESC"),
      neighbour_columns("r.seq > g.last_seq ORDER BY r.seq"), device.empty() ? ">" : "=");
  snapshot.query(sql, {device}, [&visit](const sql::Row& row) {
    visit({{row.text(0), row.text(1), row.text(2)},
           {{row.integer(3), std::min(row.integer(4), row.integer(5))}, row.text(6)},
           {row.integer(7), row.integer(8)},
           {row.integer(9), row.integer(10)}});
  });
}

}  // namespace larder::cli
