#include "feeds/newest_readings.hpp"

#include <fmt/core.h>

#include <larder/server/fleet.hpp>
#include <tuple>

#include "store/postgres_url.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

constexpr size_t newest_page_rows = 64;
constexpr size_t newest_page_bytes = size_t{1} << 20;

// The kind of join keeps each planner to this order. Given the choice, it may start from `readings`, and read all that
// the devices have stored. With LEFT JOIN, SQLite would first copy the whole view.
std::string newest_readings_sql(bool is_postgres) {
  std::string sql = fmt::format(R"sql(
SELECT r.device, r.lane, r.stream, r.seq, r.ts, r.time_quality, r.received_at, r.payload, r.device_ts, r.child,
  r.ts_error_ms, NULL, NULL, (SELECT link FROM devices d WHERE d.device = l.device), l.device, l.lane
FROM lanes l {} JOIN readings r
  ON r.device = l.device AND r.lane = l.lane AND r.stream = l.newest_stream AND r.seq = l.newest_seq
WHERE l.device IN (?1)sql",
                                is_postgres ? "LEFT" : "CROSS");
  for (size_t n = 2; n <= std::tuple_size_v<NewestSource::Subjects>; ++n) sql += ", ?" + std::to_string(n);
  constexpr size_t last = std::tuple_size_v<NewestSource::Subjects>;
  return sql + fmt::format(
                   ") AND (l.device > ?{0} OR (l.device = ?{0} AND l.lane > ?{1})) ORDER BY l.device, l.lane LIMIT {2}",
                   last + 1, last + 2, newest_page_rows);
}

NewestReading newest_reading_in(const sql::Row& row) {
  return {row.text(0), row.text(1), rows::key_in(row), rows::reading_in(row),
          row.view(rows::reading_columns) == server::link_retired};
}

}  // namespace

NewestReadings::NewestReadings(const std::string& db)
    : reader_(db), newest_sql_(newest_readings_sql(is_postgres_url(db))) {}

NewestReadings::Page NewestReadings::of(const Subjects& devices, const Place& after) {
  Page page;
  size_t rows = 0;
  const auto visit = [&](const sql::Row& row) {
    if (page.more_after) return;
    if (!row.is_null(0)) page.bytes += page.readings.emplace_back(newest_reading_in(row)).reading.payload.size();
    if (++rows == newest_page_rows || page.bytes >= newest_page_bytes)
      page.more_after = {row.text(rows::reading_columns + 1), row.text(rows::reading_columns + 2)};
  };
  std::apply(
      [&](const auto&... ids) {
        reader_.query(newest_sql_, {sql::Value(ids)..., sql::Value(after.first), sql::Value(after.second)}, visit);
      },
      devices);
  return page;
}

std::vector<std::string> NewestReadings::subjects_after(const std::string& device) {
  std::vector<std::string> found;
  reader_.query("SELECT device FROM devices WHERE device > ?1 ORDER BY device LIMIT 256", {device},
                [&found](const sql::Row& row) { found.push_back(row.text(0)); });
  return found;
}

}  // namespace larder::cli
