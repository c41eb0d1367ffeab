// How SQLite holds the readings.
//
// With three names in each row and each index entry, an index on time would add a third to the file. So the rows are in
// `larder_readings`, with a number for their stream, and in the order of their cursors. `readings` is a view that puts
// the names back, and its triggers let it be changed like a table.
#pragma once

#include "store/sqlite.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {

// The column `quality`. SQLite stores 0 and 1 in no bytes.
inline std::int64_t sqlite_quality_code(server::TimeQuality quality) {
  if (quality == server::TimeQuality::synced) return 1;
  return quality == server::TimeQuality::estimated ? 0 : 2;
}

// Moves the rows of schema 1's table into this layout. Call it in the upgrade's transaction. Throws Failure if the
// table has a trigger, which could not be kept.
void index_sqlite_readings(sqlite::Connection& db, UpgradeLog& log);

}  // namespace larder::cli
