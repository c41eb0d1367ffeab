#include "store/sqlite_readings.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

// `cursor` is the highest that was ever given. `commits` shows whether a log belongs to the file, and starts at random
// so that no two databases have the same count.
constexpr const char* sqlite_reading_tables = R"sql(
CREATE TABLE larder_counters (cursor INTEGER NOT NULL, commits INTEGER NOT NULL);

CREATE TABLE larder_stream_ids (
  stream_id INTEGER PRIMARY KEY, device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL,
  UNIQUE (device, lane, stream)
);

CREATE TABLE larder_readings (
  cursor INTEGER PRIMARY KEY, stream_id INTEGER NOT NULL, seq INTEGER NOT NULL,
  ts INTEGER NOT NULL, quality INTEGER NOT NULL, received_at INTEGER NOT NULL, payload TEXT NOT NULL, device_ts INTEGER
);
CREATE UNIQUE INDEX larder_readings_by_seq ON larder_readings (stream_id, seq);
CREATE INDEX larder_readings_by_ts ON larder_readings (stream_id, ts);

INSERT INTO larder_counters VALUES (0, abs(random() / 4));
INSERT INTO larder_stream_ids (device, lane, stream) SELECT DISTINCT device, lane, stream FROM readings;
)sql";

// Each part is deleted once it is copied, so that the next can use its pages and the file does not double. Without
// the plus signs, SQLite would search by the first column of the key only.
constexpr const char* sqlite_move_some_readings = R"sql(
INSERT INTO larder_readings
  SELECT NULL, stream_id, seq, ts, {quality_code}, received_at, payload, device_ts
  FROM readings AS new CROSS JOIN larder_stream_ids USING (device, lane, stream)
  ORDER BY new.device, new.lane, new.stream, seq LIMIT 20000;
DELETE FROM readings WHERE (device, lane, stream, seq) <= (
  SELECT +device, +lane, +stream, +seq FROM larder_readings CROSS JOIN larder_stream_ids USING (stream_id)
  ORDER BY cursor DESC LIMIT 1);
)sql";

constexpr const char* sqlite_finish_moving = R"sql(
DROP TABLE readings;
UPDATE larder_counters SET cursor = (SELECT coalesce(max(cursor), 0) FROM larder_readings);
)sql";

// A reading without a child is not in the index. The triggers go with their view: those of schema 2 only counted up, so
// after a restore they gave cursors that consumers had already passed.
constexpr const char* sqlite_add_columns = R"sql(
ALTER TABLE larder_readings ADD COLUMN child TEXT;
ALTER TABLE larder_readings ADD COLUMN ts_error_ms INTEGER;
ALTER TABLE larder_readings ADD COLUMN stamp INTEGER;
ALTER TABLE larder_readings ADD COLUMN stamp_is_guess INTEGER;
ALTER TABLE larder_readings ADD COLUMN replaced_ts TEXT;
UPDATE larder_counters SET cursor = max(cursor, (SELECT coalesce(max(cursor), 0) FROM missing_by_cursor));
CREATE INDEX larder_readings_by_child ON larder_readings (child, stream_id, ts) WHERE child IS NOT NULL;
DROP VIEW IF EXISTS timed_readings;
DROP VIEW readings_by_cursor;
DROP VIEW readings;
)sql";

// CROSS JOIN fixes the order of the loops. `readings` goes stream by stream, so one index on time serves a query for
// one device and a query for all of them.
constexpr const char* sqlite_reading_views = R"sql(
CREATE VIEW readings AS
  SELECT {columns}{since_3} FROM larder_stream_ids CROSS JOIN larder_readings USING (stream_id);
CREATE VIEW readings_by_cursor AS
  SELECT {columns}, cursor{since_3}{replaced_column} FROM larder_readings CROSS JOIN larder_stream_ids USING (stream_id);
CREATE VIEW timed_readings AS
  SELECT strftime('%Y-%m-%dT%H:%M:%fZ', ts / 1000.0, 'unixepoch') AS time, * FROM readings;
)sql";

constexpr const char* sqlite_reading_triggers = R"sql(
CREATE TRIGGER larder_insert INSTEAD OF INSERT ON readings BEGIN
  INSERT INTO larder_stream_ids (device, lane, stream) SELECT new.device, new.lane, new.stream WHERE {new_id} IS NULL;
  UPDATE larder_counters SET cursor = max(cursor + 1, {cursor_floor});
  INSERT INTO larder_readings VALUES ((SELECT cursor FROM larder_counters), {new_id}, new.seq, new.ts, {quality_code},
                                      new.received_at, new.payload, new.device_ts, new.child, new.ts_error_ms,
                                      new.stamp, new.stamp_is_guess, NULL);
END;
CREATE TRIGGER larder_delete INSTEAD OF DELETE ON readings BEGIN
  DELETE FROM larder_readings WHERE stream_id = {old_id} AND seq = old.seq;
END;
CREATE TRIGGER larder_update INSTEAD OF UPDATE ON readings BEGIN
  INSERT INTO larder_stream_ids (device, lane, stream) SELECT new.device, new.lane, new.stream WHERE {new_id} IS NULL;
  UPDATE larder_counters SET cursor = max(cursor + 1, {cursor_floor});
  UPDATE larder_readings SET cursor = (SELECT cursor FROM larder_counters), stream_id = {new_id}, seq = new.seq,
    ts = new.ts, quality = {quality_code}, received_at = new.received_at, payload = new.payload,
    device_ts = new.device_ts, child = new.child, ts_error_ms = new.ts_error_ms, stamp = new.stamp,
    stamp_is_guess = new.stamp_is_guess, replaced_ts = {replaced_times}
  WHERE stream_id = {old_id} AND seq = old.seq;
END;
)sql";

// The column `quality`. SQLite stores 0 and 1 in no bytes.
std::int64_t sqlite_quality_code(server::TimeQuality quality) {
  if (quality == server::TimeQuality::synced) return 1;
  return quality == server::TimeQuality::estimated ? 0 : 2;
}

std::string with_reading_terms(const char* sql, bool is_schema_3 = false) {
  const auto id_of = [](const char* row) {
    return fmt::format(
        "(SELECT stream_id FROM larder_stream_ids WHERE device = {0}.device AND lane = {0}.lane AND "
        "stream = {0}.stream)",
        row);
  };
  return fmt::format(
      sql, fmt::arg("new_id", id_of("new")), fmt::arg("old_id", id_of("old")),
      fmt::arg("cursor_floor", cursor_floor_in_sql("round((julianday('now') - 2440587.5) * 86400000)")),
      fmt::arg("quality_code", "CASE new.time_quality WHEN 'synced' THEN 1 WHEN 'estimated' THEN 0 ELSE 2 END"),
      fmt::arg("since_3", is_schema_3 ? fmt::format(", {}", rows::readings.since_3) : ""),
      fmt::arg("replaced_column", is_schema_3 ? ", replaced_ts" : ""),
      fmt::arg("replaced_times", replaced_times_in_sql("replaced_ts", "ts")),
      fmt::arg("columns",
               "device, lane, stream, seq, ts, CASE quality WHEN 1 THEN 'synced' WHEN 0 THEN 'estimated' ELSE "
               "'received' END AS time_quality, received_at, payload, device_ts"));
}

// A view can have no index, and no trigger that runs after a change.
void check_additions_to_readings(sqlite::Connection& db, UpgradeLog& log) {
  sqlite::Statement additions(db,
                              "SELECT type, name FROM sqlite_master WHERE lower(tbl_name) = 'readings' AND "
                              "type <> 'table' ORDER BY type DESC");
  for (sqlite::Rows rows = additions.query(); rows.next();) {
    if (rows.view(0) == "trigger") {
      throw Failure(EX_DATAERR, fmt::format("{} was left unchanged: its upgrade makes `readings` a view, which cannot "
                                            "keep the trigger {}. Drop the trigger, and follow new readings with "
                                            "`larder export --after` or the view readings_by_cursor",
                                            db.file(), rows.view(1)));
    }
    log.begin(fmt::format("dropping the index {}: `readings` becomes a view, with an index on time", rows.view(1)));
  }
}

// The nine are schema 1's columns and `device_ts`.
void refuse_added_columns(sqlite::Connection& db) {
  if (db.integer("SELECT count(*) FROM pragma_table_xinfo('readings')") == 9) return;
  throw Failure(EX_DATAERR, db.file() +
                                " was left unchanged: `readings` has a column of your own, which its upgrade "
                                "could not keep. Move that column to another table");
}

}  // namespace

void insert_sqlite_reading(sqlite::Statement& insert, Cursor cursor, std::int64_t stream_id,
                           const server::Reading& reading, std::string_view replaced_ts) {
  insert
      .query({cursor, stream_id, reading.seq, reading.ts, sqlite_quality_code(reading.time_quality),
              reading.received_at, reading.payload, sql::or_null(reading.device_ts), reading.child,
              sql::or_null(reading.ts_error_ms), rows::stamp_of(reading), rows::guess_of(reading),
              replaced_ts.empty() ? sql::Value(sql::Null()) : replaced_ts})
      .next();
}

void update_sqlite_time(sql::Session& session, Cursor cursor, std::int64_t stream_id, const server::Reading& reading) {
  static const std::string sql =
      "UPDATE larder_readings SET cursor = ?1, ts = ?4, quality = ?5, ts_error_ms = ?6, device_ts = ?7, "
      "replaced_ts = " +
      replaced_times_in_sql("replaced_ts", "ts") + " WHERE stream_id = ?2 AND seq = ?3";
  session.run(sql, {cursor, stream_id, reading.seq, reading.ts, sqlite_quality_code(reading.time_quality),
                    sql::or_null(reading.ts_error_ms), sql::or_null(reading.device_ts)});
}

void index_sqlite_readings(sqlite::Connection& db, UpgradeLog& log) {
  refuse_added_columns(db);
  check_additions_to_readings(db, log);
  const std::int64_t total = db.integer("SELECT count(*) FROM readings");
  log.begin(fmt::format("indexing {} readings", total));
  db.execute(sqlite_reading_tables);
  const std::string move_some = with_reading_terms(sqlite_move_some_readings);
  while (db.integer("SELECT 1 FROM readings LIMIT 1") != 0) {
    if (stop_requested()) throw server::StoreError("stopped during the upgrade, which has changed nothing");
    db.execute(move_some.c_str());
    const std::int64_t moved = db.integer("SELECT max(cursor) FROM larder_readings");
    log.update(fmt::format("indexing {} readings: {}%", total, moved * 100 / total));
  }
  db.execute(sqlite_finish_moving);
  db.execute(with_reading_terms(sqlite_reading_views).c_str());
}

void equip_sqlite_readings(sqlite::Connection& db) {
  for (const char* sql : {sqlite_add_columns, sqlite_reading_views, sqlite_reading_triggers})
    db.execute(with_reading_terms(sql, true).c_str());
}

}  // namespace larder::cli
