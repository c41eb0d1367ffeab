// How SQLite holds the readings.
//
// With three names in each row and each index entry, an index on time would add a third to the file. So the rows are in
// `larder_readings`, with a number for their stream, and in the order of their cursors. `readings` is a view that puts
// the names back, and its triggers let it be changed like a table.
#pragma once

#include "store/cursor.hpp"
#include "store/sqlite.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {

// Takes the device, the lane and the stream.
inline constexpr const char* sqlite_insert_stream =
    "INSERT INTO larder_stream_ids (device, lane, stream) VALUES (?1, ?2, ?3)";

// It changes no row if the seq is stored already.
inline constexpr const char* sqlite_insert_reading =
    "INSERT INTO larder_readings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, ''), ?10, ?11, ?12, ?13) "
    "ON CONFLICT (stream_id, seq) DO NOTHING";

// `insert` was prepared from sqlite_insert_reading.
void insert_sqlite_reading(sqlite::Statement& insert, Cursor cursor, std::int64_t stream_id,
                           const server::Reading& reading, std::string_view replaced_ts = {});

void update_sqlite_time(sql::Session& session, Cursor cursor, std::int64_t stream_id, const server::Reading& reading);

// Moves the rows of schema 1's table into this layout. Call it in the upgrade's transaction. Throws Failure if the
// table has a trigger, which could not be kept.
void index_sqlite_readings(sqlite::Connection& db, UpgradeLog& log);

// Follows that, or upgrades schema 2: adds the columns of schema 3 and the index on `child`, and makes the views and
// their triggers anew.
void equip_sqlite_readings(sqlite::Connection& db);

}  // namespace larder::cli
