#include "store/postgres_readings.hpp"

#include <fmt/core.h>

#include <array>

#include "store/rows.hpp"

namespace larder::cli {
namespace {

// The default and the function give cursors to rows that other programs insert or change.
constexpr const char* postgres_add_cursors = R"sql(
CREATE SEQUENCE IF NOT EXISTS larder_cursor;
ALTER TABLE readings ADD COLUMN IF NOT EXISTS device_ts BIGINT,
                     ADD COLUMN IF NOT EXISTS cursor BIGINT NOT NULL DEFAULT {next_cursor};
ALTER TABLE readings ALTER COLUMN cursor SET DEFAULT {next_cursor};

CREATE OR REPLACE FUNCTION larder_renew_cursor() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE cursors regclass := format('%I.larder_cursor', TG_ARGV[0]);
BEGIN
  PERFORM pg_advisory_xact_lock(cursors::oid::bigint);
  NEW.cursor := nextval(cursors);
  RETURN NEW;
END $$;
)sql";

constexpr const char* postgres_next_cursor =
    "CASE WHEN pg_advisory_xact_lock('larder_cursor'::regclass::oid::bigint) IS NOT NULL "
    "THEN nextval('larder_cursor') END";

constexpr const char* postgres_time = "to_timestamp(ts / 1000.0::float8)";

// The first stands in for the primary key, which a table that is partitioned by time cannot have. The last is for a
// dashboard that filters by the view's `time`: an index on `ts` cannot serve that.
constexpr std::array<std::string_view, 4> postgres_reading_indexes{rows::readings.key, "cursor", "ts", postgres_time};

// Without a default partition, one reading with an odd time would fail every transaction that held it. A table that has
// become a partition still has its own trigger, which would clash with its parent's.
constexpr const char* postgres_finish_readings = R"sql(
CREATE OR REPLACE VIEW readings_by_cursor AS SELECT {columns}, cursor FROM readings;
CREATE OR REPLACE VIEW timed_readings AS SELECT {time} AS time, {columns} FROM readings;
DO $$ DECLARE part regclass; BEGIN
  IF EXISTS (SELECT FROM pg_partitioned_table
             WHERE partrelid = 'readings'::regclass AND partstrat <> 'h' AND partdefid = 0) THEN
    CREATE TABLE larder_other_readings PARTITION OF readings DEFAULT;
  END IF;
  FOR part IN SELECT relid FROM pg_partition_tree('readings') LOOP
    EXECUTE format('DROP TRIGGER IF EXISTS larder_update ON %s', part);
  END LOOP;
  EXECUTE format(
    'CREATE TRIGGER larder_update BEFORE UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION larder_renew_cursor(%L)',
    (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE c.oid = 'larder_cursor'::regclass));
END $$;
)sql";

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

}  // namespace

void index_postgres_readings(postgres::Connection& db, UpgradeLog& log) {
  log.begin("giving the readings their cursors");
  db.long_script(fmt::format(postgres_add_cursors, fmt::arg("next_cursor", postgres_next_cursor)));
  size_t count = 0;
  for (const std::string_view key : postgres_reading_indexes) {
    ++count;
    if (has_reading_index(db, key)) continue;
    log.begin(fmt::format("building index {} of {}", count, postgres_reading_indexes.size()));
    db.long_script(fmt::format("CREATE INDEX ON readings ({})", key));
  }
  db.long_script(fmt::format(postgres_finish_readings, fmt::arg("columns", rows::columns(rows::readings)),
                             fmt::arg("time", postgres_time)));
  db.script(postgres_extend_grants);
  // Without statistics on the new indexes, the planner passes them over. Those of an empty table would mislead it.
  if (!db.script("SELECT 1 FROM readings LIMIT 1").empty()) db.long_script("ANALYZE readings");
}

}  // namespace larder::cli
