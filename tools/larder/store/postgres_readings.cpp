#include "store/postgres_readings.hpp"

#include <fmt/core.h>

#include <array>

#include "store/cursor.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

// The default numbers the rows that are there already.
constexpr const char* postgres_add_cursors = R"sql(
CREATE SEQUENCE IF NOT EXISTS larder_cursor;
ALTER TABLE readings ADD COLUMN IF NOT EXISTS device_ts BIGINT,
                     ADD COLUMN IF NOT EXISTS cursor BIGINT NOT NULL DEFAULT {next_cursor};
ALTER TABLE readings ALTER COLUMN cursor SET DEFAULT {next_cursor};
)sql";

constexpr const char* postgres_next_cursor =
    "CASE WHEN pg_advisory_xact_lock('larder_cursor'::regclass::oid::bigint) IS NOT NULL "
    "THEN nextval('larder_cursor') END";

constexpr const char* postgres_time = "to_timestamp(ts / 1000.0::float8)";

// The first is for a table without a primary key. The last is for a dashboard that filters by the view's `time`: an
// index on `ts` cannot serve that.
constexpr std::array<std::string_view, 4> postgres_reading_indexes{rows::readings.key, "cursor", "ts", postgres_time};

// A reading without a child is not in the index. A view can gain columns only at its end.
constexpr const char* postgres_add_columns = R"sql(
ALTER TABLE readings ADD COLUMN IF NOT EXISTS child TEXT COLLATE "C", ADD COLUMN IF NOT EXISTS ts_error_ms BIGINT,
                     ADD COLUMN IF NOT EXISTS stamp BIGINT, ADD COLUMN IF NOT EXISTS stamp_is_guess BIGINT,
                     ADD COLUMN IF NOT EXISTS replaced_ts TEXT;
CREATE OR REPLACE VIEW readings_by_cursor AS SELECT {columns}, cursor, {since_3}, replaced_ts FROM readings;
CREATE OR REPLACE VIEW timed_readings AS SELECT {time} AS time, {columns}, {since_3} FROM readings;
DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 'readings'::regclass AND indisvalid AND
                 pg_get_indexdef(indexrelid) LIKE '%USING btree (child, device, ts)%') THEN
    CREATE INDEX ON readings (child, device, ts) WHERE child IS NOT NULL;
  END IF;
END $$;
)sql";

// Without a default partition, one reading with an odd time would fail every transaction that held it.
constexpr const char* postgres_add_default_partition = R"sql(
DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_partitioned_table
             WHERE partrelid = 'readings'::regclass AND partstrat <> 'h' AND partdefid = 0) THEN
    CREATE TABLE larder_other_readings PARTITION OF readings DEFAULT;
  END IF;
END $$;
)sql";

// In a publication, a table without a replica identity can have no row changed or deleted. A new partition inherits a
// primary key from its parent, but no other kind of identity. PostgreSQL refuses this key if the table is partitioned
// by another column, or a partition has a key of its own.
constexpr const char* postgres_add_partitioned_key = R"sql(
DO $$ BEGIN
  IF (SELECT relkind = 'p' FROM pg_class WHERE oid = 'readings'::regclass) AND
     NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 'readings'::regclass AND indisprimary) THEN
    ALTER TABLE {only} readings ADD PRIMARY KEY (device, lane, stream, seq, ts);
  END IF;
EXCEPTION WHEN feature_not_supported OR invalid_table_definition THEN NULL;
END $$;
)sql";

// This is for the tables that are left without a key, and takes no time however large they are.
constexpr const char* postgres_identify_by_whole_row = R"sql(
DO $$ DECLARE part regclass; BEGIN
  FOR part IN SELECT oid FROM pg_class c
              WHERE (oid = 'readings'::regclass OR oid IN (SELECT relid FROM pg_partition_tree('readings')))
                AND relkind = 'r' AND relreplident = 'd'
                AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary) LOOP
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', part);
  END LOOP;
END $$;
)sql";

// They give cursors to rows that other programs insert or change, whatever cursor such a row names. A table that has
// become a partition still has its own triggers, which would clash with its parent's.
constexpr const char* postgres_add_triggers = R"sql(
CREATE OR REPLACE FUNCTION larder_renew_cursor() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE cursors regclass := format('%I.larder_cursor', TG_ARGV[0]);
BEGIN
  PERFORM pg_advisory_xact_lock(cursors::oid::bigint);
  NEW.cursor := setval(cursors, greatest(nextval(cursors), {cursor_floor}));
  IF TG_OP = 'UPDATE' THEN NEW.replaced_ts := {replaced_times}; END IF;
  RETURN NEW;
END $$;

DO $$ DECLARE
  part regclass;
  home name := (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE c.oid = 'larder_cursor'::regclass);
BEGIN
  FOR part IN SELECT 'readings'::regclass UNION ALL SELECT relid FROM pg_partition_tree('readings') LOOP
    EXECUTE format('DROP TRIGGER IF EXISTS larder_insert ON %s', part);
    EXECUTE format('DROP TRIGGER IF EXISTS larder_update ON %s', part);
  END LOOP;
  EXECUTE format(
    'CREATE TRIGGER larder_insert BEFORE INSERT ON readings FOR EACH ROW '
    'WHEN (current_setting(''larder.gives_cursors'', true) IS DISTINCT FROM ''on'') '
    'EXECUTE FUNCTION larder_renew_cursor(%L)', home);
  EXECUTE format(
    'CREATE TRIGGER larder_update BEFORE UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION larder_renew_cursor(%L)',
    home);
END $$;
)sql";

std::string postgres_cursor_floor() { return cursor_floor_in_sql("extract(epoch FROM clock_timestamp()) * 1000"); }

// Whoever could read or store readings before needs these rights to go on. A view would get round row-level security.
constexpr const char* postgres_extend_grants = R"sql(
DO $$ DECLARE held record; BEGIN
  FOR held IN SELECT privilege_type, relrowsecurity,
                     CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS who
              FROM pg_class, aclexplode(relacl) WHERE oid = 'readings'::regclass LOOP
    IF held.privilege_type = 'SELECT' THEN
      EXECUTE 'GRANT SELECT ON larder_feeds, larder_consumers TO ' || held.who;
      CONTINUE WHEN held.relrowsecurity;
      EXECUTE 'GRANT SELECT ON readings_by_cursor, timed_readings TO ' || held.who;
    ELSIF held.privilege_type IN ('INSERT', 'UPDATE') THEN
      EXECUTE 'GRANT INSERT, UPDATE ON larder_feeds, larder_consumers TO ' || held.who;
      EXECUTE 'GRANT USAGE, UPDATE ON SEQUENCE larder_cursor TO ' || held.who;
    END IF;
  END LOOP;
END $$;
)sql";

// PostgreSQL spells an expression in its own way, so only what comes before its first bracket is compared.
bool has_reading_index(postgres::Connection& db, std::string_view key) {
  return !db.script(fmt::format("SELECT 1 FROM pg_index WHERE indrelid = 'readings'::regclass AND indisvalid AND "
                                "indpred IS NULL AND pg_get_indexdef(indexrelid) ~ 'USING btree \\({}\\M'",
                                key.substr(0, key.find('('))))
              .empty();
}

void add_columns_and_views(postgres::Connection& db) {
  const rows::Table& table = rows::readings;
  db.long_script(fmt::format(postgres_add_columns, fmt::arg("since_3", table.since_3),
                             fmt::arg("columns", fmt::format("{}, {}, {}", table.key, table.rest, table.since_2)),
                             fmt::arg("time", postgres_time)));
}

}  // namespace

void index_postgres_readings(postgres::Connection& db, UpgradeLog& log) {
  log.begin("giving the readings their cursors");
  db.long_script(fmt::format(postgres_add_cursors, fmt::arg("next_cursor", postgres_next_cursor)));
  if (!has_reading_index(db, rows::readings.key)) {
    log.begin("building the primary key");
    db.long_script(fmt::format(postgres_add_partitioned_key, fmt::arg("only", "")));
  }
  size_t count = 0;
  for (const std::string_view key : postgres_reading_indexes) {
    ++count;
    if (has_reading_index(db, key)) continue;
    log.begin(fmt::format("building index {} of {}", count, postgres_reading_indexes.size()));
    db.long_script(fmt::format("CREATE INDEX ON readings ({})", key));
  }
  add_columns_and_views(db);
  db.long_script(postgres_add_default_partition);
  db.script(postgres_extend_grants);
  // Without statistics on the new indexes, the planner passes them over. Those of an empty table would mislead it.
  if (!db.script("SELECT 1 FROM readings LIMIT 1").empty()) db.long_script("ANALYZE readings");
}

void equip_postgres_readings(postgres::Connection& db) {
  add_columns_and_views(db);
  // With ONLY, no index is built on the partitions that exist, and each new one gets the key.
  db.long_script(fmt::format(postgres_add_partitioned_key, fmt::arg("only", "ONLY")));
  db.long_script(postgres_identify_by_whole_row);
  db.long_script(fmt::format(postgres_add_triggers, fmt::arg("cursor_floor", postgres_cursor_floor()),
                             fmt::arg("replaced_times", replaced_times_in_sql("OLD.replaced_ts", "OLD.ts"))));
}

// The server's clock counts too, since the triggers follow that one.
const std::string& postgres_start_cursors() {
  static const std::string sql = fmt::format(
      "SELECT CASE WHEN pg_advisory_xact_lock('larder_cursor'::regclass::oid::bigint) IS NOT NULL "
      "THEN setval('larder_cursor', greatest(nextval('larder_cursor'), ?1, {})) END",
      postgres_cursor_floor());
  return sql;
}

}  // namespace larder::cli
