#include "store/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "common/failure.hpp"
#include "store/hole_views.hpp"
#include "store/missing.hpp"

namespace larder::cli {
namespace {

// The version is in a table, so that it survives a dump and reload. A payload is text and not a JSON type, which would
// refuse \u0000 and rewrite numbers.
constexpr std::string_view to_schema_1 = R"sql(
CREATE TABLE larder_schema (version {integer});
INSERT INTO larder_schema VALUES (1);

CREATE TABLE streams (
  device {name}, lane {name}, stream {name},
  head {integer}, through {integer}, is_current {integer}, last_heard {integer}, returned_at {integer},
  duplicates {integer}, conflicts {integer},
  PRIMARY KEY (device, lane, stream)
) {keyed};

CREATE TABLE readings (
  device {name}, lane {name}, stream {name}, seq {integer},
  ts {integer}, time_quality {name}, received_at {integer}, payload TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
) {keyed};

CREATE TABLE spans (
  device {name}, lane {name}, stream {name}, last_seq {integer}, first_seq {integer}, reason {name},
  PRIMARY KEY (device, lane, stream, last_seq)
) {keyed};

CREATE VIEW losses AS SELECT device, lane, stream, first_seq, last_seq, reason FROM spans WHERE reason <> '';

CREATE TABLE conflicts (
  device {name}, lane {name}, stream {name}, seq {integer},
  ts {integer}, received_at {integer}, payload TEXT NOT NULL, time_quality {name}, id {serial}
);
CREATE INDEX conflicts_by_identity ON conflicts (device, lane, stream, seq, id);

CREATE TABLE rejections (
  device {name}, lane {name}, stream {name}, seq {integer},
  received_at {integer}, problem TEXT NOT NULL, record TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
);

CREATE TABLE devices (
  device {name}, heard_at {integer}, link {name}, link_at {integer}, wake_at {integer},
  heartbeat_at {integer}, refused_at {integer},
  every_s {integer}, pending {integer}, free_bytes {integer}, refused {integer}, lost {integer}, wear {integer},
  PRIMARY KEY (device)
) {keyed};

CREATE TABLE lanes (
  device {name}, lane {name},
  newest_stream {name}, newest_seq {integer}, newest_ts {integer}, newest_time_quality {name},
  newest_received_at {integer}, reported_at {integer}, reported_by {name}, gaps_ms {name},
  interleavings {integer}, interleaved_at {integer}, conflict_at {integer}, lost_at {integer},
  PRIMARY KEY (device, lane)
) {keyed};

CREATE TABLE listening (
  id {integer}, since_at {integer}, until_at {integer}, previous_until_at {integer},
  PRIMARY KEY (id)
) {keyed};
INSERT INTO listening VALUES (1, 0, 0, 0);
)sql";

// A receiver of schema 1 checks the version only when it connects. If it went on writing, it would drop devices' times
// and leave the lanes' summaries behind. It puts a device with each batch, so the constraint stops it.
//
// `damage` is where receivers on PostgreSQL record that the server has reported corruption. `pruned_cursor` is the
// highest cursor that a pruned reading had. `larder_feeds` has a row for each feed that is republished, and
// `larder_consumers` one for each `export --consumer`.
constexpr std::string_view to_schema_2 = R"sql(
ALTER TABLE devices ADD COLUMN clock_offset_ms BIGINT;
UPDATE devices SET clock_offset_ms = 0;
ALTER TABLE devices ADD COLUMN clock_offset_at {integer} DEFAULT 0
  CONSTRAINT needs_a_newer_larder CHECK (clock_offset_ms IS NOT NULL);
ALTER TABLE devices ADD COLUMN stuck_lane {name} DEFAULT '';
ALTER TABLE devices ADD COLUMN clocks_disagree {integer} DEFAULT 0;

ALTER TABLE readings ADD COLUMN device_ts BIGINT;
ALTER TABLE conflicts ADD COLUMN device_ts BIGINT;
ALTER TABLE larder_schema ADD COLUMN damage TEXT;
ALTER TABLE larder_schema ADD COLUMN pruned_cursor {integer} DEFAULT 0;

CREATE TABLE larder_feeds (
  topic {name}, cursor {integer}, holder {name}, held_until {integer}, replayed_after BIGINT,
  PRIMARY KEY (topic)
) {keyed};

CREATE TABLE larder_consumers (name {name}, cursor {integer}, PRIMARY KEY (name)) {keyed};

ALTER TABLE spans ADD COLUMN declared_at {integer} DEFAULT 0;

ALTER TABLE streams ADD COLUMN pruned {integer} DEFAULT 0;
ALTER TABLE streams ADD COLUMN pruned_last_seq {integer} DEFAULT 0;
ALTER TABLE streams ADD COLUMN pruned_before {integer} DEFAULT 0;
ALTER TABLE streams ADD COLUMN pruned_cursor {integer} DEFAULT 0;

ALTER TABLE lanes ADD COLUMN current_stream {name} DEFAULT '';
ALTER TABLE lanes ADD COLUMN issued {integer} DEFAULT 0;
ALTER TABLE lanes ADD COLUMN lost {integer} DEFAULT 0;
ALTER TABLE lanes ADD COLUMN conflicts {integer} DEFAULT 0;
ALTER TABLE lanes ADD COLUMN pruned {integer} DEFAULT 0;

-- Absurd ranges could overflow a sum of integers. A double is exact for any real count.
UPDATE lanes SET (current_stream, issued, conflicts) = (
  SELECT coalesce(max(CASE WHEN is_current = 1 THEN stream END), ''),
         CAST({least}(coalesce(sum(CAST(head AS DOUBLE PRECISION)), 0), 9.2e18) AS BIGINT),
         coalesce(sum(s.conflicts), 0)
  FROM streams s WHERE s.device = lanes.device AND s.lane = lanes.lane
), lost = (
  SELECT CAST({least}(coalesce(sum(CAST(last_seq - first_seq + 1 AS DOUBLE PRECISION)), 0), 9.2e18) AS BIGINT)
  FROM spans g WHERE g.device = lanes.device AND g.lane = lanes.lane AND reason <> ''
);
)sql";

// It rewrites no reading, though the index on `child` takes one pass over them. A receiver of schema 2 checks the
// version in each transaction, and so stops by itself. children/records.hpp describes the last two tables.
constexpr std::string_view to_schema_3 = R"sql(
ALTER TABLE larder_schema ADD COLUMN awaits_copy {integer} DEFAULT 0;

CREATE TABLE refusals (
  device {name}, lane {name}, stream {name}, after_seq {integer}, cause {name}, id {integer},
  until_seq {integer}, count {integer}, reported_at {integer},
  PRIMARY KEY (device, lane, stream, after_seq, cause, id)
) {keyed};

CREATE TABLE damaged_messages (device {name}, count {integer}, last_at {integer}, PRIMARY KEY (device)) {keyed};

CREATE TABLE missing_by_cursor (
  device {name}, lane {name}, stream {name}, id {name}, kind {name}, reason {name},
  first_seq {integer}, last_seq {integer}, count {integer}, reported_at {integer}, cursor {integer},
  PRIMARY KEY (device, lane, stream, id)
) {keyed};
INSERT INTO missing_by_cursor {missing_rows};
CREATE INDEX missing_in_order ON missing_by_cursor (cursor);

CREATE TABLE expectations (
  device {name}, every_ms {integer}, on_events {integer}, listed_at {integer},
  PRIMARY KEY (device)
) {keyed};

CREATE TABLE command_results (
  device {name}, id {name}, outcome {name}, why {name}, first_at {integer}, last_at {integer},
  PRIMARY KEY (device, id, outcome, why)
) {keyed};

ALTER TABLE conflicts ADD COLUMN child TEXT;
ALTER TABLE conflicts ADD COLUMN ts_error_ms BIGINT;
ALTER TABLE conflicts ADD COLUMN stamp BIGINT;
ALTER TABLE conflicts ADD COLUMN stamp_is_guess BIGINT;
ALTER TABLE lanes ADD COLUMN child_key TEXT;

CREATE TABLE clock_pages (
  device {name}, clock {integer}, from_stamp {integer}, points TEXT NOT NULL, newest_ms {integer}, is_stale {integer},
  PRIMARY KEY (device, clock, from_stamp)
);  -- with a rowid, the fleet's newest pages lie together, so a commit writes few
CREATE INDEX stale_clock_pages ON clock_pages (device, clock, from_stamp) WHERE is_stale = 1;

CREATE TABLE partial_readings (
  device {name}, lane {name}, name TEXT NOT NULL, base64 TEXT NOT NULL,
  PRIMARY KEY (device, lane)
);

CREATE TABLE children (
  device {name}, child {name}, lane {name},
  newest_stream {name}, newest_seq {integer}, newest_ts {integer}, newest_time_quality {name},
  newest_received_at {integer}, heard_at {integer}, gaps {name}, is_ignored {integer}, left_at {integer},
  PRIMARY KEY (device, child, lane)
) {keyed};

CREATE TABLE children_cursor (id {integer}, cursor {integer}, PRIMARY KEY (id)) {keyed};
INSERT INTO children_cursor SELECT 1, cursor FROM readings_by_cursor ORDER BY cursor DESC LIMIT 1;
)sql";

// A new database takes every step too, so it cannot differ from an upgraded one. A released step never changes.
constexpr std::array<std::string_view, schema_version> schema_steps{to_schema_1, to_schema_2, to_schema_3};

}  // namespace

void upgrade_schema(std::int64_t version, const Dialect& dialect, const std::string& shown,
                    const std::function<void(const std::string&)>& execute,
                    const std::function<void(std::int64_t, UpgradeLog&)>& own_part) {
  for (std::int64_t from = version; from < schema_version; ++from) {
    UpgradeLog log(version != 0);
    log.begin(fmt::format("upgrading {} from schema {} to {}", shown, from, from + 1));
    execute(fmt::format(schema_steps.at(static_cast<size_t>(from)), fmt::arg("name", dialect.name),
                        fmt::arg("integer", dialect.integer), fmt::arg("serial", dialect.serial),
                        fmt::arg("keyed", dialect.keyed), fmt::arg("least", dialect.least),
                        fmt::arg("missing_rows", missing_rows_of_schema_2())));
    own_part(from + 1, log);
    if (from + 1 == 3) execute(std::string(hole_views));  // they read a view that `own_part` makes
  }
  // Only now: in a publication, PostgreSQL refuses to update this table until schema 3 has given it a replica identity.
  if (version < schema_version) execute(fmt::format("UPDATE larder_schema SET version = {}", schema_version));
}

std::int64_t read_schema_version(sql::Session& session) {
  std::int64_t version = 0;
  session.query("SELECT version FROM larder_schema", {}, [&version](const sql::Row& row) { version = row.integer(0); });
  return version;
}

void check_schema_version(std::int64_t version, const std::string& shown) {
  if (version < 1) throw Failure(EX_DATAERR, fmt::format("{} is not a Larder database; it was left unchanged", shown));
  if (version > schema_version) {
    throw Failure(EX_DATAERR, fmt::format("{} has schema version {}, newer than this program's {}; upgrade larder",
                                          shown, version, schema_version));
  }
}

void require_own_schema(std::int64_t version, const std::string& shown) {
  check_schema_version(version, shown);
  if (version < schema_version) {
    throw Failure(EX_TEMPFAIL, fmt::format("{} went back to schema version {} while in use; start again to upgrade it",
                                           shown, version));
  }
}

void require_whole(std::int64_t awaits_copy, const std::string& shown) {
  if (awaits_copy == 0) return;
  throw Failure(EX_DATAERR, fmt::format("{} is the target of a `larder copy` that has not finished, and lacks the "
                                        "fleet's readings. Run that copy again, or delete this database",
                                        shown));
}

}  // namespace larder::cli
