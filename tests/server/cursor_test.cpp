// Cursors: every reading that is stored or corrected gets one, in the order of the commits.
#include "store/cursor.hpp"

#include <future>

#include "bench.hpp"

namespace larder::server::test {
namespace {

std::string seqs_after(const std::string& db, const std::string& cursor) {
  return ask(db, "SELECT seq FROM readings_by_cursor WHERE cursor > " + cursor + " ORDER BY cursor");
}

std::string highest_cursor(const std::string& db) { return ask(db, "SELECT max(cursor) FROM readings_by_cursor"); }

}  // namespace

TEST_CASE("a new reading and a corrected one get a cursor, and a duplicate does not") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send({3, 3, {record(3, "{}", estimated_at(noon - 5))}});
  bench.send(readings(1, 2));
  CHECK(seqs_after(bench.db(), "0") == "3\n1\n2");
  const std::string seen = highest_cursor(bench.db());

  bench.send(readings(1, 2));
  CHECK(seqs_after(bench.db(), seen).empty());
  bench.send({3, 3, {record(3, "{}", synced_at(noon - 9))}});
  bench.send(readings(4, 4));
  CHECK(seqs_after(bench.db(), seen) == "3\n4");
  CHECK(bench.stored(3).ts == noon - 9);
}

TEST_CASE("rows that another program inserts or changes get cursors, and none is given twice") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send(readings(1, 3));
  const std::string seen = highest_cursor(bench.db());
  ask(bench.db(), R"(DELETE FROM readings WHERE seq = 3;
                     UPDATE readings SET ts = 1767225600007, time_quality = 'estimated' WHERE seq = 1;
                     INSERT INTO readings (device, lane, stream, seq, ts, time_quality, received_at, payload)
                     VALUES ('other', 'main', 'bb', 9, 5, 'received', 5, '{}'))");
  bench.send(readings(4, 4));
  CHECK(seqs_after(bench.db(), seen) == "1\n9\n4");
  CHECK(ask(bench.db(), "SELECT seq, time_quality FROM readings ORDER BY seq") ==
        "1|estimated\n2|synced\n4|synced\n9|received");
  const std::string time = cli::is_postgres_url(bench.db()) ? "time AT TIME ZONE 'UTC'" : "time";
  CHECK_THAT(ask(bench.db(), "SELECT " + time + " FROM timed_readings WHERE seq = 1"),
             Catch::Matches("2026-01-01.00:00:00.007Z?"));
}

TEST_CASE("a change that SQLite is told to skip leaves the reading as it was") {
  Bench bench("sqlite");
  bench.send(readings(1, 3));
  const std::string before = ask(bench.db(), "SELECT * FROM readings_by_cursor");
  for (const std::string change : {"seq = 2", "ts = NULL", "device = NULL"}) {
    ask(bench.db(), "UPDATE OR IGNORE readings SET " + change + " WHERE seq = 1");
    CHECK(ask(bench.db(), "SELECT * FROM readings_by_cursor") == before);
  }
  ask(bench.db(), "UPDATE OR IGNORE readings SET device = 'other', seq = 2 WHERE seq = 1");
  CHECK(ask(bench.db(), "SELECT seq FROM readings WHERE device = 'other'") == "2");
}

TEST_CASE("cursors do not go back when an older copy is restored") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send(readings(1, 50));
  const std::string seen = highest_cursor(bench.db());
  ask(bench.db(), "DELETE FROM readings");
  ask(bench.db(),
      cli::is_postgres_url(bench.db()) ? "SELECT setval('larder_cursor', 1)" : "UPDATE larder_counters SET cursor = 1");
  REQUIRE(rig::eventually([&seen] { return cli::cursor_floor() > std::stoll(seen); }));
  bench.send(readings(51, 51));
  CHECK(seqs_after(bench.db(), seen) == "51");
}

TEST_CASE("what an operator changes or inserts right after a restore follows every cursor that was given before") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const bool is_postgres = cli::is_postgres_url(bench.db());
  bench.send(readings(1, 100));
  const auto seqs_changed_by = [&](const std::string& sql) {
    const std::string seen = highest_cursor(bench.db());
    ask(bench.db(), is_postgres ? "SELECT setval('larder_cursor', 1)" : "UPDATE larder_counters SET cursor = 1");
    REQUIRE(rig::eventually([&seen] { return cli::cursor_floor() > std::stoll(seen); }));
    ask(bench.db(), sql);
    CHECK(std::stoll(highest_cursor(bench.db())) < cli::cursor_floor() + 1000);
    return ask(bench.db(), "SELECT count(DISTINCT cursor) FROM readings_by_cursor WHERE cursor > " + seen);
  };
  CHECK(seqs_changed_by(R"(UPDATE readings SET payload = '{"n":1}')") == "100");
  CHECK(seqs_changed_by("INSERT INTO readings (device, lane, stream, seq, ts, time_quality, received_at, payload) "
                        "VALUES ('other', 'main', 'bb', 1, 5, 'received', 5, '{}')") == "1");
  // On PostgreSQL, such a row brings its old cursor.
  CHECK(seqs_changed_by("CREATE TABLE kept AS SELECT * FROM readings WHERE seq = 7; DELETE FROM readings WHERE seq = 7;"
                        "INSERT INTO readings SELECT * FROM kept") == "1");
}

TEST_CASE("a reader that follows the cursors misses nothing that three receivers commit") {
  constexpr Seq batches = 40;
  const Bench bench("postgres");
  const auto receive = [&bench](const std::string& device) {
    const auto store = cli::open_store(bench.db(), cli::Access::write);
    for (Seq batch = 0; batch < batches; ++batch) {
      Draft draft = readings(batch * 5 + 1, batch * 5 + 5);
      draft.key.device = device;
      const Outcome outcome = Receiver(*store).handle({draft.message()}, noon);
      if (outcome.store_error) throw StoreError(*outcome.store_error);
    }
  };
  // One receiver's commits are slow, so without the lock the others' would overtake them.
  ask(bench.db(), R"(
      CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.002); RETURN NULL; END';
      CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON readings INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.device = 'a')
        EXECUTE FUNCTION dawdle())");
  const auto reader = cli::open_session(bench.db(), cli::Access::read);
  std::vector<std::future<void>> receivers;
  for (const char* device : {"a", "b", "c"}) receivers.push_back(std::async(std::launch::async, receive, device));

  cli::Cursor cursor = 0;
  Seq seen = 0;
  const auto catch_up = [&] {
    reader->query("SELECT cursor FROM readings_by_cursor WHERE cursor > ?1 ORDER BY cursor", {cursor},
                  [&](const cli::sql::Row& row) {
                    cursor = row.integer(0);
                    ++seen;
                  });
  };
  for (auto& receiver : receivers) {
    while (receiver.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) catch_up();
    receiver.get();
  }
  catch_up();
  CHECK(seen == 3 * batches * 5);
}

}  // namespace larder::server::test
