#include "store/snapshot.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/rows.hpp"
#include "store/sqlite_damage.hpp"

namespace larder::cli {

Snapshot::Snapshot(const std::string& db)
    : db_(db), session_(open_session(db, Access::read)), version_(session_->begin_reading()) {}

void Snapshot::query(const std::string& sql, sql::Values values, const sql::Visitor& visit) {
  session_->query(sql, values, visit);
}

bool Snapshot::is_sqlite() const { return !is_postgres_url(db_); }

void Snapshot::require_upgraded(std::string_view needed_by, std::int64_t least) const {
  if (version_ >= least) return;
  throw Failure(EX_DATAERR, fmt::format("{} needs a newer schema than {} has. Start this release's receiver on it, "
                                        "which upgrades it, or run `larder upgrade`",
                                        needed_by, database_name(db_)));
}

void Snapshot::scan(const server::Store::SpanVisitor& visit) { rows::scan_spans(*session_, visit, version_); }

std::vector<server::Device> Snapshot::devices() {
  std::vector<server::Device> found;
  query(rows::select(rows::devices, "ORDER BY device", version_), {},
        [&found](const sql::Row& row) { found.push_back(rows::device_in(row)); });
  return found;
}

std::vector<server::Lane> Snapshot::lanes() {
  std::vector<server::Lane> found;
  query(rows::select(rows::lanes, "ORDER BY device, lane", version_), {},
        [&found](const sql::Row& row) { found.push_back(rows::lane_in(row)); });
  return found;
}

std::optional<std::string> Snapshot::damage() {
  if (is_sqlite()) return marked_damage(database_name(db_));
  std::optional<std::string> sign;
  if (version_ < 2) return sign;
  query("SELECT damage FROM larder_schema WHERE damage IS NOT NULL", {},
        [&sign](const sql::Row& row) { sign = row.text(0); });
  return sign;
}

server::Listening Snapshot::listening() {
  server::Listening found;
  query(rows::select(rows::listening, ""), {}, [&found](const sql::Row& row) { found = rows::listening_in(row); });
  return found;
}

}  // namespace larder::cli
