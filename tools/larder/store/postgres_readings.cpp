#include "store/postgres_readings.hpp"

#include <fmt/core.h>

#include <array>

#include "store/rows.hpp"

namespace larder::cli {
namespace {

// The default and the function give cursors to rows that other programs insert or change.
constexpr const char* postgres_add_cursors = R"sql(
CREATE SEQUENCE larder_cursor;
ALTER TABLE readings ADD COLUMN cursor BIGINT NOT NULL DEFAULT
  CASE WHEN pg_advisory_xact_lock('larder_cursor'::regclass::oid::bigint) IS NOT NULL THEN nextval('larder_cursor') END;

CREATE FUNCTION larder_renew_cursor() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE cursors regclass := format('%I.larder_cursor', TG_ARGV[0]);
BEGIN
  PERFORM pg_advisory_xact_lock(cursors::oid::bigint);
  NEW.cursor := nextval(cursors);
  RETURN NEW;
END $$;
)sql";

constexpr const char* postgres_time = "to_timestamp(ts / 1000.0::float8)";

// A dashboard filters by the view's `time`, and an index on `ts` cannot serve that.
constexpr std::array postgres_reading_indexes{"cursor", "ts", postgres_time};

constexpr const char* postgres_reading_views = R"sql(
CREATE OR REPLACE VIEW readings_by_cursor AS SELECT {columns}, cursor FROM readings;
CREATE OR REPLACE VIEW timed_readings AS SELECT {time} AS time, {columns} FROM readings;
DO $$ BEGIN EXECUTE format(
  'CREATE TRIGGER larder_update BEFORE UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION larder_renew_cursor(%L)',
  (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = 'larder_cursor'::regclass));
END $$;
)sql";

}  // namespace

void index_postgres_readings(postgres::Connection& db, UpgradeLog& log) {
  const size_t steps = 1 + postgres_reading_indexes.size();
  size_t step = 0;
  const auto take_step = [&](const std::string& sql) {
    log.begin(fmt::format("indexing the readings: step {} of {}", ++step, steps));
    db.long_script(sql);
  };
  take_step(postgres_add_cursors);
  for (const char* key : postgres_reading_indexes) take_step(fmt::format("CREATE INDEX ON readings ({})", key));
  db.script(fmt::format(postgres_reading_views, fmt::arg("columns", rows::columns(rows::readings)),
                        fmt::arg("time", postgres_time)));
  // Without statistics on the new indexes, the planner passes them over. Those of an empty table would mislead it.
  if (!db.script("SELECT 1 FROM readings LIMIT 1").empty()) db.long_script("ANALYZE readings");
}

}  // namespace larder::cli
