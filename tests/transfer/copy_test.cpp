// `larder copy`, between real SQLite and PostgreSQL.
#include <map>
#include <sstream>

#include "server/bench.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

using Catch::Contains;
using server::test::Bench;

std::vector<std::string> copy_command(const std::string& from, const std::string& to) {
  return {LARDER_PROGRAM, "copy", "--from", from, "--to", to};
}

Finished copy_database(const std::string& from, const std::string& to) { return TestRig().run(copy_command(from, to)); }

std::string unused_database(const std::string& kind, const Scratch& folder) {
  return kind == "postgres" ? Postgres::shared().new_schema() : (folder.path() / "new.db").string();
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> postgres_tables(const std::string& url) {
  return lines_of(ask(url, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1"));
}

// Every row of every table that the catalogue lists.
std::string postgres_contents(const std::string& url) {
  std::string text;
  for (const std::string& table : postgres_tables(url)) {
    text +=
        fmt::format("{}:\n{}\n", table, ask(url, fmt::format("SELECT to_json(t)::text FROM {} t ORDER BY 1", table)));
  }
  return text;
}

// Gives each column of each table, whatever they are by now, a value that no other has.
void fill_every_column(const std::string& url) {
  const std::map<std::string, std::string> fixed{{"larder_schema.version", "version"},
                                                 {"larder_schema.damage", "NULL"},
                                                 {"larder_schema.awaits_copy", "0"},
                                                 {"readings.time_quality", "'estimated'"},
                                                 {"readings.stamp_is_guess", "1"}};
  int64_t number = 9'007'199'254'740'993;  // a double cannot hold it
  for (const std::string& table : postgres_tables(url)) {
    std::vector<std::string> values;
    const std::string columns = fmt::format(
        "FROM pg_attribute WHERE attrelid = '{}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum", table);
    const std::vector<std::string> types = lines_of(ask(url, "SELECT atttypid::regtype " + columns));
    for (const std::string& column : lines_of(ask(url, "SELECT attname " + columns))) {
      const auto kept = fixed.find(fmt::format("{}.{}", table, column));
      const std::string text = fmt::format("'007 it''s \"a\\u0000\",\t\n{{é🌱}} ?1 $1 {}'", number += 2);
      values.push_back(kept != fixed.end()                 ? kept->second
                       : types.at(values.size()) == "text" ? text
                                                           : std::to_string(number));
    }
    ask(url, fmt::format("WITH old AS (DELETE FROM {0} RETURNING *) INSERT INTO {0} SELECT {1} "
                         "FROM (SELECT 1) AS one LEFT JOIN old ON true",
                         table, fmt::join(values, ", ")));
  }
  ask(url, "UPDATE listening SET until_at = 12345");  // or the copy would wait for a receiver
}

// Readings with and without `device_ts`, a correction, a conflict, a rejection, a loss and a pending range.
void store_a_history(Bench& bench) {
  using server::test::record;
  bench.send(server::test::readings(1, 1200).with_head(1300));
  bench.send({1201, 1201, {record(1201, R"({"a":""})", R"("ts":5)")}});
  bench.send({1202, 1202, {record(1202, "{}", server::test::estimated_at(server::test::noon))}});
  bench.send({1203, 1204, {record(1203, "[]")}, {server::test::loss(1204, 1204, "torn")}});
  bench.send({1202, 1202, {record(1202)}});
  bench.send_one(R"({"other":1})");
}

std::string history_in(const std::string& db) {
  const int64_t version = std::stoll(ask(db, "SELECT version FROM larder_schema"));
  std::string text = ask(db, fmt::format("SELECT *{} FROM readings_by_cursor ORDER BY cursor",
                                         version < 3 ? ", NULL, NULL, NULL, NULL, NULL" : ""));
  for (const std::string table : {"streams", "spans", "conflicts", "rejections", "devices", "lanes"}) {
    const char* const added = table == "conflicts" ? ", NULL, NULL, NULL, NULL" : table == "lanes" ? ", NULL" : "";
    text += '\n' + ask(db, fmt::format("SELECT *{} FROM {} ORDER BY 1, 2, 3, 4", version < 3 ? added : "", table));
  }
  return text;
}

}  // namespace

TEST_CASE("copy carries every table and column of the schema") {
  const Bench source("postgres");
  fill_every_column(source.db());
  const Scratch folder;
  const std::string file = unused_database("sqlite", folder);
  const std::string back = unused_database("postgres", folder);
  REQUIRE(copy_database(source.db(), file).status == 0);
  REQUIRE(copy_database(file, back).status == 0);
  CHECK(postgres_contents(back) == postgres_contents(source.db()));

  // What only SQLite has is its own way to hold `readings`. Anything new here needs a place in the copy too.
  const std::vector<std::string> shared = postgres_tables(back);
  CHECK(ask(file, fmt::format("SELECT t.name, group_concat(c.name) FROM sqlite_master t, pragma_table_info(t.name) c "
                              "WHERE t.type = 'table' AND t.name NOT IN ('{}') GROUP BY 1",
                              fmt::join(shared, "', '"))) ==
        "larder_counters|cursor,commits\n"
        "larder_readings|cursor,stream_id,seq,ts,quality,received_at,payload,device_ts,child,"
        "ts_error_ms,stamp,stamp_is_guess,replaced_ts\n"
        "larder_stream_ids|stream_id,device,lane,stream");
}

TEST_CASE("a receiver goes on in a copy where it left off") {
  Bench source(GENERATE("sqlite", "postgres"));
  Bench target(GENERATE("sqlite", "postgres"));
  // A clock that was once ahead leaves cursors that the clock alone would not pass.
  ask(source.db(), cli::is_postgres_url(source.db()) ? "SELECT setval('larder_cursor', 4e15::bigint)"
                                                     : "UPDATE larder_counters SET cursor = 4000000000000000");
  store_a_history(source);
  target.close();
  const Finished finished = copy_database(source.db(), target.db());
  REQUIRE_THAT(finished.output, Contains("Copied 1202 readings of 1 device."));
  CHECK((history_in(target.db()) == history_in(source.db())));

  target.open();
  const std::string newest = ask(source.db(), "SELECT max(cursor) FROM readings_by_cursor");
  CHECK(target.send(server::test::readings(1205, 1205)) == 1205);
  CHECK(ask(target.db(), "SELECT seq FROM readings_by_cursor WHERE cursor > " + newest) == "1205");
  target.send_one(R"({"other":2})");
  const server::Tally total = target.total();
  CHECK(std::tie(total.stored, total.pending, total.lost, total.conflicts) == std::tuple(1203, 95, 2, 2));
}

TEST_CASE("copy fills a table that is partitioned by time, and reads one") {
  Bench source("sqlite");
  store_a_history(source);
  Bench parted("postgres");
  parted.close();
  ask(parted.db(), fmt::format(R"(ALTER TABLE readings RENAME TO early; ALTER TABLE early DROP CONSTRAINT readings_pkey;
                                  CREATE TABLE readings (LIKE early INCLUDING DEFAULTS) PARTITION BY RANGE (ts);
                                  ALTER TABLE readings ATTACH PARTITION early FOR VALUES FROM (MINVALUE) TO ({}))",
                               server::test::noon));
  REQUIRE(copy_database(source.db(), parted.db()).status == 0);
  CHECK(ask(parted.db(), "SELECT count(*) FROM early") == "1201");
  const Scratch folder;
  const std::string back = unused_database("sqlite", folder);
  REQUIRE(copy_database(parted.db(), back).status == 0);
  CHECK((history_in(back) == history_in(source.db())));
}

TEST_CASE("a gateway sends nothing again, and loses nothing, when its database has moved") {
  TestRig rig;
  rig.start_backend();
  rig.deliver(100);
  REQUIRE(rig.receiver().terminate() == 0);
  const std::string file = rig.layout().database;
  ask(file, "UPDATE listening SET until_at = until_at - 60000");  // as if a minute had passed
  const std::string url = Postgres::shared().new_schema();
  REQUIRE(copy_database(file, url).status == 0);
  const std::string duplicates = ask(file, "SELECT duplicates FROM streams");
  std::filesystem::remove(file);
  REQUIRE(copy_database(url, file).status == 0);

  rig.start_receiver().await_log("subscribed to");
  rig.deliver(1);
  rig.require_exactly_once(101);
  CHECK(std::stoi(ask(file, "SELECT duplicates FROM streams")) - std::stoi(duplicates) < 10);
}

TEST_CASE("a copy that is killed, or whose source is written, leaves a target that only another copy may write") {
  const std::string kind = GENERATE("sqlite", "postgres");
  Bench source(kind);
  store_a_history(source);
  ask(source.db(), fmt::format("UPDATE listening SET until_at = {}", unix_now_ms()));
  const Scratch folder;
  const std::string target = unused_database(kind, folder);
  rig::Child copy(folder.path(), "copy", copy_command(source.db(), target));
  copy.await_log("waiting to be sure");

  SECTION("killed") { copy.kill(); }
  SECTION("a reading is stored") {
    source.send(server::test::readings(1205, 1205));
    CHECK(copy.wait() == 75);
    CHECK_THAT(copy.log(), Contains("Stop its receivers"));
  }
  SECTION("an idle receiver shows that it is listening") {
    ask(source.db(), "UPDATE listening SET until_at = until_at + 1");
    CHECK(copy.wait() == 75);
  }
  CHECK(ask(target, "SELECT (SELECT count(*) FROM readings) + (SELECT count(*) FROM streams)") == "0");
  CHECK_THROWS_WITH(cli::open_store(target, cli::Access::write), Contains("Run that copy again"));
  CHECK_THAT(copy_database(target, folder.path() / "third.db").log, Contains("Run that copy again"));
  ask(source.db(), "UPDATE listening SET until_at = 1");
  CHECK(copy_database(source.db(), target).status == 0);
  CHECK((history_in(target) == history_in(source.db())));
  CHECK_NOTHROW(cli::open_store(target, cli::Access::write));
}

TEST_CASE("a receiver is refused by a copy's target from the moment that it exists") {
  const std::string kind = GENERATE("sqlite", "postgres");
  Bench source("sqlite");
  source.send_one("{}");
  ask(source.db(), fmt::format("UPDATE listening SET until_at = {}", unix_now_ms()));
  TestRig rig;
  const std::string target = unused_database(kind, rig);
  rig::Child copy(rig.path(), "copy", copy_command(source.db(), target));
  while (kind == "sqlite" ? !std::filesystem::exists(target) : postgres_tables(target).empty()) copy.require_running();
  copy.kill();
  const Finished receiver = rig.run({LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", target});
  CHECK(receiver.status == 65);
  CHECK_THAT(receiver.log, Contains("`larder copy` that has not finished"));
}

TEST_CASE("a copy into empty tables that fails stops a receiver that had them open") {
  Bench source("sqlite");
  source.send_one("{}");
  ask(source.db(), "UPDATE readings SET payload = CAST(x'ff' AS TEXT)");
  Bench target("postgres");
  REQUIRE(copy_database(source.db(), target.db()).status == 65);
  CHECK_THROWS_WITH(target.send_one("{}"), Contains("Run that copy again"));
}

TEST_CASE("copy reads a database of 0.2.0, and leaves it as it is") {
  const Scratch folder;
  const std::string old = old_database(2, GENERATE("sqlite", "postgres"), folder);
  ask(old, "UPDATE listening SET until_at = 1");
  const std::string target = unused_database("sqlite", folder);
  REQUIRE(copy_database(old, target).status == 0);
  CHECK((history_in(target) == history_in(old)));
  CHECK(ask(old, "SELECT version FROM larder_schema") == "2");
}

TEST_CASE("copy leaves a target that has rows, or a receiver, as it is") {
  const std::string kind = GENERATE("sqlite", "postgres");
  Bench source(kind);
  source.send_one("{}");
  const Scratch folder;
  const std::string old = schema_1_database(kind, folder);
  CHECK(copy_database(source.db(), old).status == 73);
  CHECK(ask(old, "SELECT version FROM larder_schema") == "1");
  CHECK(copy_database(source.db(), source.db()).status == 73);

  Bench target(kind);
  target.close();
  ask(target.db(), fmt::format("UPDATE listening SET until_at = {}", unix_now_ms()));
  CHECK_THAT(copy_database(source.db(), target.db()).log, Contains("a receiver was listening on"));
  ask(target.db(), "UPDATE listening SET until_at = 1");
  ask(target.db(), "INSERT INTO rejections VALUES ('d', 'main', 'aa', 1, 0, '', '')");
  CHECK_THAT(copy_database(source.db(), target.db()).log, Contains("already has rows in `rejections`"));
  CHECK(ask(target.db(), "SELECT until_at, (SELECT count(*) FROM readings) FROM listening") == "1|0");
  CHECK_NOTHROW(target.open());
}

TEST_CASE("copy does not write an SQLite file that another program has open") {
  Bench source("sqlite");
  source.send_one("{}");
  Bench target("sqlite");
  target.total();
  CHECK(copy_database(source.db(), target.db()).status == 75);
  CHECK(target.send(server::test::readings(2, 2)) == 0);
}

TEST_CASE("copy names the cause when its source will not do") {
  const Scratch folder;
  const std::string target = unused_database("sqlite", folder);
  CHECK(copy_database(folder.path() / "absent.db", target).status == 66);
  CHECK_THAT(copy_database(schema_1_database("sqlite", folder), target).log, Contains("needs a newer schema"));
  CHECK_THAT(copy_database("mysql://me:secret@db/x", target).log, Contains("--from must") && !Contains("secret"));
  const Bench damaged("postgres");
  ask(damaged.db(), "UPDATE larder_schema SET damage = 'bad page'");
  CHECK_THAT(copy_database(damaged.db(), target).log, Contains("damaged (bad page)"));
  CHECK_FALSE(std::filesystem::exists(target));

  Bench edited("sqlite");
  edited.send_one("{}");
  ask(edited.db(), "UPDATE readings SET payload = CAST(x'ff' AS TEXT)");
  CHECK_THAT(copy_database(edited.db(), unused_database("postgres", folder)).log,
             Contains("readings.payload is not UTF-8"));
}

}  // namespace larder::test
