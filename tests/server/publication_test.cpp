// PostgreSQL with every table in a publication, where it changes no row of a table that has no replica identity.
#include "bench.hpp"
#include "prune/prune.hpp"

namespace larder::server::test {
namespace {

// As 0.2.0's manual had it: with no primary key.
constexpr const char* partition_without_key = R"(
    ALTER TABLE readings RENAME TO early;
    ALTER TABLE early DROP CONSTRAINT readings_pkey;
    CREATE TABLE readings (LIKE early INCLUDING DEFAULTS) PARTITION BY RANGE (ts);
    ALTER TABLE readings ATTACH PARTITION early FOR VALUES FROM (MINVALUE) TO (1830297600000))";

// What 0.2.0's receiver then added.
constexpr const char* equip_as_schema_2 = R"(
    CREATE INDEX ON readings (device, lane, stream, seq);
    CREATE TABLE larder_other_readings PARTITION OF readings DEFAULT;
    DROP TRIGGER larder_update ON early;
    CREATE TRIGGER larder_update BEFORE UPDATE ON readings FOR EACH ROW
      EXECUTE FUNCTION larder_renew_cursor('public'))";

}  // namespace

TEST_CASE("in a publication of all tables, times are corrected and readings pruned, in partitions made later too") {
  constexpr UnixMs in_2028 = 1'830'297'600'000;
  const std::string history = GENERATE("new", "schema 1", "schema 2", "the manual's partitions",
                                       "partitions without a key", "0.2.0's partitions");
  CAPTURE(history);
  static Postgres server;
  const Scratch folder;
  const int version = history == "schema 1" ? 1 : history == "schema 2" || history == "0.2.0's partitions" ? 2 : 0;
  const std::string url =
      version != 0 ? larder::test::old_database(version, "postgres", folder, &server) : server.new_schema();
  ask(url, "SET client_min_messages = error; DROP PUBLICATION IF EXISTS p; CREATE PUBLICATION p FOR ALL TABLES");
  const bool is_partitioned = history.find("partitions") != std::string::npos;
  if (version == 0) cli::open_store(url, cli::Access::write);
  if (history == "the manual's partitions") {
    const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/age.md");
    const size_t start = page.find("BEGIN;");
    ask(url, page.substr(start, page.find("```", start) - start) + "DROP TABLE readings_2028");
  } else if (is_partitioned) {
    ask(url, partition_without_key);
    if (version == 2) ask(url, equip_as_schema_2);
  }

  const auto store = cli::open_store(url, cli::Access::write);
  // An upgrade must not index a large partition again.
  if (history == "0.2.0's partitions")
    CHECK(ask(url, "SELECT count(*) FROM pg_index WHERE indrelid = 'early'::regclass") == "5");
  if (is_partitioned)
    ask(url, fmt::format("CREATE TABLE later PARTITION OF readings FOR VALUES FROM ({}) TO (MAXVALUE)", in_2028));
  CHECK(ask(url, R"(SELECT relname FROM pg_class c WHERE relnamespace = current_schema::regnamespace AND relkind = 'r'
                    AND relreplident <> 'f'
                    AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary))")
            .empty());
  for (const auto& time : {estimated_at, synced_at}) {
    const Draft draft = Draft{1, 2, {record(1, "{}", time(noon)), record(2, "{}", time(in_2028))}}.on("ee");
    CHECK(Receiver(*store).handle({draft.message()}, in_2028).batches_committed == 1);
  }
  ask(url, "DELETE FROM larder_consumers");
  REQUIRE(cli::run_prune({url, "2026-01-02"}) == 0);
  CHECK(ask(url, "SELECT seq, time_quality FROM readings WHERE stream = 'ee'") == "2|synced");
}

}  // namespace larder::server::test
