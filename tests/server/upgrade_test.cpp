// Databases that earlier releases wrote: reading them as they are, and upgrading them.
#include <sys/wait.h>

#include <future>

#include "bench.hpp"
#include "children/departures.hpp"
#include "common/failure.hpp"
#include "export/export.hpp"
#include "report/report.hpp"
#include "sqlite_steps.hpp"
#include "status/status_json.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_file.hpp"

namespace larder::server::test {
namespace {

using larder::test::old_database;
using larder::test::schema_1_database;

std::string schema_of(const std::string& db) {
  const std::string version = ask(db, "SELECT version FROM larder_schema") + '\n';
  if (!cli::is_postgres_url(db)) return version + ask(db, "SELECT name, sql FROM sqlite_master ORDER BY name");
  return version + ask(db, R"(
      SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, collation_name, is_nullable,
                       column_default, is_identity)
        FROM information_schema.columns WHERE table_schema = current_schema
      UNION SELECT replace(indexdef, schemaname || '.', '') FROM pg_indexes WHERE schemaname = current_schema
      UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = current_schema::regnamespace
      UNION SELECT concat_ws(' ', relname, relreplident, (SELECT array_agg(tgname ORDER BY tgname) FROM pg_trigger
                                                          WHERE tgrelid = c.oid))
        FROM pg_class c WHERE relnamespace = current_schema::regnamespace AND relkind = 'r'
      UNION SELECT prosrc FROM pg_proc WHERE pronamespace = current_schema::regnamespace
      UNION SELECT definition FROM pg_views WHERE schemaname = current_schema
      ORDER BY 1)");
}

// All that the three readers say, at a fixed time where they take one.
std::string as_readers_see(const std::string& db) {
  const Scratch out;
  cli::run_export({db, "csv", out.path() / "csv"});
  cli::run_export({db, "jsonl", out.path() / "jsonl"});
  cli::ReportOptions report;
  report.db = db;
  report.out = out.path() / "report.html";
  cli::run_report(report);
  CHECK_THAT(rig::read_file(report.out), Catch::Contains(R"("keys":["temp_c"])"));
  cli::Snapshot snapshot(db);
  return rig::read_file(out.path() / "csv") + rig::read_file(out.path() / "jsonl") +
         cli::status_as_json(cli::read_fleet_status(snapshot, {noon}));
}

void require_upgraded(const std::string& db) {
  REQUIRE(ask(db, "SELECT device, lane, current_stream, issued, lost, conflicts FROM lanes ORDER BY device") ==
          "meter|radio|cc|1|0|0\nprobe|main|bb|15|5|1");
}

// As `larder receive` does, it tries again while the database is busy.
void open_when_free(const std::string& db) {
  const auto opens = [&db] {
    try {
      return cli::open_store(db, cli::Access::write) != nullptr;
    } catch (const StoreError&) {
      return false;
    }
  };
  if (!rig::eventually(opens)) throw std::runtime_error("the database stays busy");
}

// False if the upgrade took fewer steps.
bool is_killed_in_upgrade(const std::string& file, int steps) {
  const pid_t child = ::fork();
  if (child == 0) {
    const SqliteSteps watch([&steps] {
      if (--steps == 0) ::kill(::getpid(), SIGKILL);
    });
    cli::open_store(file, cli::Access::write);
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status);
}

}  // namespace

TEST_CASE("a schema 1 database reads the same before and after its upgrade, which makes it like a new one") {
  const std::string kind = GENERATE("sqlite", "postgres");
  CAPTURE(kind);
  const Scratch folder;
  const std::string db = schema_1_database(kind, folder);
  const std::string old_schema = schema_of(db);
  const std::string before = as_readers_see(db);
  CHECK_THAT(before, Catch::Contains("土壌") && Catch::Contains(R"("total":{"stored":5,"pending":6,"lost":5,)"));
  CHECK(schema_of(db) == old_schema);

  const auto store = cli::open_store(db, cli::Access::write);
  require_upgraded(db);
  CHECK(schema_of(db) == schema_of(Bench(kind).db()));
  CHECK(as_readers_see(db) == before);

  const Draft next = Draft{4, 4, {record(4, "{}", R"("ts":7)")}}.on("bb");
  CHECK(through_in(Receiver(*store).handle({next.message()}, noon).replies.at(0)) == 4);
  CHECK(ask(db, "SELECT stream, seq, device_ts FROM readings WHERE device_ts IS NOT NULL") == "bb|4|7");
}

TEST_CASE("a schema 2 database reads the same before and after its upgrade, which makes it like a new one") {
  const std::string kind = GENERATE("sqlite", "postgres");
  CAPTURE(kind);
  const Scratch folder;
  const std::string db = old_database(2, kind, folder);
  const auto contents = [&] {
    cli::run_export({db, "jsonl", folder.path() / "after", false, {}, "0"});
    std::string text = as_readers_see(db) + rig::read_file(folder.path() / "after");
    for (const char* table : {"streams", "spans", "rejections", "larder_consumers"})
      text += ask(db, fmt::format("SELECT * FROM {} ORDER BY 1, 2", table));
    return text + ask(db,
                      "SELECT device, lane, stream, seq, ts, received_at, payload, time_quality, id, device_ts FROM "
                      "conflicts");
  };
  const std::string before = contents();
  CHECK_THAT(before, Catch::Contains(R"("total":{"stored":6,"pending":6,"lost":5,)") &&
                         Catch::Contains(R"("conflicts":1,"pruned":2,)") && Catch::Contains("warehouse|"));
  CHECK(ask(db, "SELECT version FROM larder_schema") == "2");

  const auto store = cli::open_store(db, cli::Access::write);
  CHECK(schema_of(db) == schema_of(Bench(kind).db()));
  CHECK(contents() == before);
  if (kind == "sqlite") CHECK(ask(db + ".schema-2.backup", "SELECT version FROM larder_schema") == "2");

  // The first was pruned.
  for (Draft next : {Draft{1, 1, {record(1, "{}", synced_at(1'700'000'000'000))}}, readings(4, 4)}) {
    next.key = {"tank", "main", "dd"};
    CHECK(Receiver(*store).handle({next.message()}, noon).batches_committed == 1);
  }
  CHECK(ask(db, "SELECT seq FROM readings WHERE device = 'tank' ORDER BY seq") == "3\n4");
}

TEST_CASE("the upgrade of schema 2 only looks at each reading once, for the index on `child`") {
  const auto work_of_upgrade = [](Seq more_readings) {
    const Scratch folder;
    const std::string file = old_database(2, "sqlite", folder);
    ask(file, fmt::format("WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {}) "
                          "INSERT INTO larder_readings SELECT n, 1, 9 + n, 1, 1, 1, '{{}}', NULL FROM numbers",
                          more_readings));
    std::int64_t steps = 0;
    const SqliteSteps watch([&steps] { ++steps; });
    cli::open_store(file, cli::Access::write);
    return steps;
  };
  // To rewrite a row would take over a dozen of SQLite's steps.
  CHECK(work_of_upgrade(5001) - work_of_upgrade(1) <= 4L * 5000);
}

TEST_CASE("receivers that start together upgrade a database once") {
  const Scratch folder;
  const std::string db = schema_1_database(GENERATE("sqlite", "postgres"), folder);
  std::vector<std::future<void>> receivers(4);
  for (auto& receiver : receivers) receiver = std::async(std::launch::async, open_when_free, db);
  for (auto& receiver : receivers) receiver.get();
  require_upgraded(db);
}

TEST_CASE("a receiver that is killed in an upgrade leaves an SQLite database as it was") {
  const Scratch folder;
  const std::string file = schema_1_database("sqlite", folder);
  const std::string old_schema = schema_of(file);
  int kills = 0;
  while (is_killed_in_upgrade(file, ++kills * 131) && ask(file, "SELECT version FROM larder_schema") == "1") {
    REQUIRE(schema_of(file) == old_schema);
  }
  CHECK(kills > 10);
  require_upgraded(file);
}

TEST_CASE("a receiver that is cut off in an upgrade leaves a PostgreSQL database as it was") {
  const Scratch folder;
  const std::string url = schema_1_database("postgres", folder);
  const std::string old_schema = schema_of(url);
  {
    // `lanes` is the last table to change.
    const std::unique_ptr<PGconn, void (*)(PGconn*)> other(PQconnectdb(url.c_str()), PQfinish);
    PQclear(PQexec(other.get(), "BEGIN; LOCK TABLE lanes IN ACCESS SHARE MODE"));
    auto receiver = std::async(std::launch::async, [&url] { cli::open_store(url, cli::Access::write); });
    REQUIRE(rig::eventually(
        [&] { return ask(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted") == "t"; }));
    CHECK_THROWS_AS(receiver.get(), StoreError);
  }
  CHECK(schema_of(url) == old_schema);
  open_when_free(url);
  require_upgraded(url);
}

TEST_CASE("an upgrade on SQLite keeps its owner's views, and stops at a trigger or a column that it could not keep") {
  const Scratch folder;
  const std::string file = schema_1_database("sqlite", folder);
  ask(file, R"(CREATE VIEW theirs AS SELECT count(*) FROM readings; CREATE INDEX by_time ON readings (ts);
               CREATE TRIGGER tidy AFTER DELETE ON Readings BEGIN DELETE FROM conflicts; END)");
  const std::string old_schema = schema_of(file);
  CHECK_THROWS_WITH(cli::open_store(file, cli::Access::write), Catch::Contains("the trigger tidy"));
  CHECK(schema_of(file) == old_schema);

  ask(file, "DROP TRIGGER tidy; ALTER TABLE readings ADD COLUMN note");
  CHECK_THROWS_WITH(cli::open_store(file, cli::Access::write), Catch::Contains("a column of your own"));
  ask(file, "ALTER TABLE readings DROP COLUMN note");
  cli::open_store(file, cli::Access::write);
  CHECK(ask(file, "SELECT * FROM theirs") == "5");
}

TEST_CASE("a PostgreSQL user who could read or store before an upgrade still can") {
  const Scratch folder;
  const int version = GENERATE(1, 2);
  const std::string url = old_database(version, "postgres", folder);
  const std::string schema = ask(url, "SELECT current_schema");
  if (version == 1) ask(url, R"(CREATE ROLE "a reader"; CREATE ROLE writer)");
  ask(url, fmt::format(R"(GRANT USAGE ON SCHEMA {0} TO "a reader", writer;
                          GRANT USAGE ON ALL SEQUENCES IN SCHEMA {0} TO writer;
                          GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO "a reader";
                          GRANT ALL ON ALL TABLES IN SCHEMA {0} TO writer)",
                       schema));
  cli::open_store(url, cli::Access::write);

  const auto store = cli::open_store(url + "%20-crole%3Dwriter", cli::Access::write);
  CHECK(Receiver(*store).handle({readings(9, 9).message()}, noon).batches_committed == 1);
  const std::string as_reader = url + "%20-crole%3Da%5C%20reader";
  CHECK(as_readers_see(as_reader) == as_readers_see(url));
  CHECK(ask(as_reader, "SELECT count(*) FROM timed_readings JOIN readings_by_cursor USING (seq) WHERE seq = 9") == "1");
  Transaction transaction(*store);
  for (const Seq count : {1, 2}) store->put_refusal(Draft().key, {9, "full", 9, count, noon});
  store->count_damaged("probe", 3, noon);
  cli::enter_child_news(store->session(), noon);
  CHECK(cli::drop_gone_children(store->session(), "probe", noon).empty());
  transaction.commit();
  CHECK(ask(as_reader, "SELECT r.count, d.count FROM refusals r, damaged_messages d") == "2|3");
  CHECK_THROWS_WITH(ask(as_reader, "DELETE FROM refusals"), Catch::Contains("permission denied"));
  CHECK_THROWS_WITH(ask(as_reader, "DELETE FROM larder_feeds"), Catch::Contains("permission denied"));
}

TEST_CASE("a PostgreSQL user who could only follow the cursors before an upgrade still can") {
  const Scratch folder;
  const std::string url = old_database(2, "postgres", folder);
  ask(url, fmt::format("CREATE ROLE follower; GRANT USAGE ON SCHEMA {} TO follower;"
                       "GRANT SELECT ON readings_by_cursor, streams, larder_schema TO follower",
                       ask(url, "SELECT current_schema")));
  cli::open_store(url, cli::Access::write);
  cli::run_export({url + "%20-crole%3Dfollower", "jsonl", folder.path() / "after", false, {}, "0"});
  CHECK_THAT(rig::read_file(folder.path() / "after"), Catch::Contains(R"("cursor":)"));
}

TEST_CASE("absurd ranges do not prevent an upgrade") {
  const Scratch folder;
  const std::string db = schema_1_database(GENERATE("sqlite", "postgres"), folder);
  ask(db, fmt::format("UPDATE streams SET head = {}; UPDATE spans SET reason = 'evicted'", max_seq));
  cli::open_store(db, cli::Access::write);
  CHECK(ask(db, "SELECT count(*) FROM lanes WHERE issued > 9e18 AND lost > 9e18") == "2");
}

TEST_CASE("a receiver of another schema stores nothing more") {
  const Scratch folder;
  const std::string db = schema_1_database(GENERATE("sqlite", "postgres"), folder);
  // The first release runs this with every batch.
  const std::string put_device =
      "INSERT INTO devices (device, heard_at, link, link_at, wake_at, heartbeat_at, refused_at, every_s, pending, "
      "free_bytes, refused, lost, wear) VALUES ('probe', 1, '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0) "
      "ON CONFLICT (device) DO UPDATE SET heard_at = excluded.heard_at";
  ask(db, put_device);
  const auto store = cli::open_store(db, cli::Access::write);
  CHECK_THROWS_WITH(ask(db, put_device), Catch::Contains("needs_a_newer_larder"));

  ask(db, "UPDATE larder_schema SET version = version + 1");
  CHECK_THROWS_WITH(Receiver(*store).handle({readings(2, 2).message()}, noon), Catch::Contains("upgrade larder"));
}

TEST_CASE("an SQLite database is backed up before its upgrade, and is not upgraded if that fails") {
  namespace fs = std::filesystem;
  const Scratch folder;
  const std::string file = schema_1_database("sqlite", folder);
  const std::string backup = file + ".schema-1.backup";
  fs::permissions(file, fs::perms(0640));
  const std::string old_schema = schema_of(file);
  const std::string before = as_readers_see(file);

  fs::create_directories(backup + "/in the way");
  CHECK_THROWS_WITH(cli::open_store(file, cli::Access::write), Catch::Contains("cannot be backed up"));
  CHECK(schema_of(file) == old_schema);
  CHECK(!fs::exists(backup + ".part"));
  fs::remove_all(backup);

  // This commit is only in the log when the upgrade begins.
  cli::sqlite::Connection old_receiver = cli::open_sqlite_file(file, cli::Access::read);
  old_receiver.execute("PRAGMA query_only = OFF; PRAGMA journal_mode = WAL; CREATE TABLE theirs AS SELECT 7");
  cli::open_store(file, cli::Access::write);
  require_upgraded(file);
  CHECK(ask(backup, "SELECT version, * FROM larder_schema, theirs") == "1|1|7");
  CHECK(as_readers_see(backup) == before);
  CHECK(fs::status(backup).permissions() == fs::perms(0640));
}

}  // namespace larder::server::test
