#include "status/mishaps.hpp"

#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

constexpr std::int64_t first_schema_with_mishaps = 3;

}  // namespace

void scan_refusals(Snapshot& snapshot, server::UnixMs since,
                   const std::function<void(const std::string& device, const Refusals&)>& visit) {
  if (snapshot.schema_version() < first_schema_with_mishaps) return;
  snapshot.query(
      R"sql(
SELECT device, cause, CAST(total AS BIGINT), lane, after_seq, reported_at, CAST(lately AS BIGINT) FROM (
  SELECT device, cause, lane, after_seq, reported_at, sum(count) OVER (PARTITION BY device, cause) AS total,
    sum(CASE WHEN reported_at > ?1 THEN count ELSE 0 END) OVER (PARTITION BY device, cause) AS lately,
    row_number() OVER (PARTITION BY device, cause ORDER BY reported_at DESC, after_seq DESC, lane) AS place
  FROM refusals) AS ranked
WHERE place = 1 ORDER BY reported_at DESC, cause)sql",
      {since}, [&visit](const sql::Row& row) {
        visit(row.text(0), {row.text(1), row.integer(2), row.text(3), row.integer(4), row.integer(5), row.integer(6)});
      });
}

void scan_damaged_messages(Snapshot& snapshot,
                           const std::function<void(const std::string& device, const DamagedMessages&)>& visit) {
  if (snapshot.schema_version() < first_schema_with_mishaps) return;
  snapshot.query("SELECT device, count, last_at FROM damaged_messages", {}, [&visit](const sql::Row& row) {
    visit(row.text(0), {row.integer(1), row.integer(2)});
  });
}

}  // namespace larder::cli
