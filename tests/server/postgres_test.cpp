// What is particular to a database on a server: whose tables they are, logins, restarts and receivers side by side.
#include <future>

#include "bench.hpp"
#include "common/failure.hpp"
#include "store/snapshot.hpp"

namespace larder::server::test {
namespace {

cli::Failure refusal_of(const std::string& url, cli::Access access = cli::Access::write) {
  try {
    cli::open_store(url, access);
  } catch (const cli::Failure& failure) {
    return failure;
  }
  return {EX_OK, "it was opened"};
}

Outcome offer(Store& store, const Draft& draft) { return Receiver(store).handle({draft.message()}, noon); }

// Opens the database, and sends every third batch of five devices. Returns the errors met.
std::string receive_a_third(const std::string& url, Seq share, Seq batches) {
  const auto store = cli::open_store(url, cli::Access::write);
  std::string errors;
  for (Seq batch = share; batch < batches; batch += 3) {
    std::vector<Message> messages;
    for (Seq device = 0; device < 5; ++device) {
      Draft draft = readings(batch * 2 + 1, batch * 2 + 3);  // overlaps the next
      draft.key.device = "d" + std::to_string(share == 1 ? 4 - device : device);
      messages.push_back(draft.message());
    }
    errors += Receiver(*store).handle(messages, noon, noon).store_error.value_or("");
  }
  return errors;
}

}  // namespace

TEST_CASE("PostgreSQL has the documented tables, beside any others") {
  const std::string url = Postgres::shared().new_schema();
  Postgres::ask(url, "CREATE TABLE theirs (x int)");
  CHECK(refusal_of(url, cli::Access::read).exit_status() == EX_NOINPUT);
  offer(*cli::open_store(url, cli::Access::write),
        {1, 3, {record(1, R"({"a":1.0})"), record(1)}, {loss(2, 3, "torn")}});
  CHECK(Postgres::ask(
            url, "SELECT device, lane, stream, seq, ts, time_quality, received_at, payload, device_ts FROM readings") ==
        R"(probe|main|aa|1|1767225600000|synced|1767268800000|{"a":1.0}|)");
  CHECK(Postgres::ask(url, "SELECT * FROM losses") == "probe|main|aa|2|3|torn");
  CHECK(Postgres::ask(url, "SELECT seq, ts, received_at, payload FROM conflicts") ==
        "1|1767225600000|1767268800000|{}");
}

TEST_CASE("a PostgreSQL database that is not ours to use is refused and left as it was") {
  Postgres& server = Postgres::shared();
  std::string url = server.new_schema();
  std::string why = "is not a Larder database";
  SECTION("a table has one of our names") {
    Postgres::ask(url,
                  fmt::format("CREATE TABLE {} (x int)", GENERATE("readings", "losses", "listening", "larder_schema")));
  }
  SECTION("a newer release wrote it") {
    cli::open_store(url, cli::Access::write);
    Postgres::ask(url, "UPDATE larder_schema SET version = version + 1");
    why = "newer than this program's";
  }
  SECTION("it cannot hold all text") {
    Postgres::ask(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    url = server.url("latin");
    why = "LATIN1";
  }
  const std::string count = "SELECT count(*) FROM pg_class";
  const std::string before = Postgres::ask(url, count);
  const cli::Failure refusal = refusal_of(url);
  CHECK(refusal.exit_status() == EX_DATAERR);
  CHECK_THAT(refusal.what(), Catch::Contains(why));
  CHECK(Postgres::ask(url, count) == before);
}

TEST_CASE("no error shows the password in a database's URL") {
  Postgres& server = Postgres::shared();
  Postgres::ask(server.url(), "CREATE ROLE keeper LOGIN PASSWORD 'se@cret'");
  const std::vector<std::pair<std::string, std::string>> cases{
      {server.url("postgres", "keeper:xcret"), "password authentication failed"},
      {server.url("absent", "keeper:se%40cret"), "does not exist"},
      {server.url("postgres", "keeper:se%40cret"), "permission denied"},
      {server.url("postgres", "keeper:se@cret"), "not a valid URL"},
      {server.url("postgres", "keeper:se/cret"), "not a valid URL"},
      {server.url("postgres", "keeper:se%cret"), "not a valid URL"},
      {server.url() + "&password=se&cret", "not a valid URL"},
      {server.url() + "&port=secret", "not a valid URL"},
      {server.url("postgres&password=secret"), "not a valid URL"},
      {"postgresql:/keeper:secret@/larder", "must name"},
      {"dbname=larder password=secret", "must name"},
      {"host=localhost password = secret", "must name"},
  };
  for (const auto& [url, why] : cases) {
    CHECK_THAT(refusal_of(url).what(), Catch::Contains(why) && !Catch::Contains("cret"));
  }
  CHECK_THAT(cli::database_name(server.url("db", "keeper:secret") + "&password=secret"), !Catch::Contains("cret"));
}

TEST_CASE("three receivers that start at once on an empty database share its devices without a fault") {
  constexpr Seq batches = 60;
  const std::string url = Postgres::shared().new_schema() + "%20-cdefault_transaction_isolation%3Dserializable";
  std::vector<std::future<std::string>> receivers;
  for (const Seq share : {0, 1, 2})
    receivers.push_back(std::async(std::launch::async, receive_a_third, url, share, batches));
  for (auto& receiver : receivers) CHECK(receiver.get().empty());

  CHECK(Postgres::ask(url, "SELECT count(*), min(through), max(through), sum(duplicates) FROM streams") ==
        "5|121|121|295");
  CHECK(Postgres::ask(url, "SELECT count(*) FROM readings") == "605");
  CHECK(Postgres::ask(url, "SELECT count(*) FROM spans") == "5");
}

TEST_CASE("a commit's statements on PostgreSQL are no more for many devices than for one") {
  Bench bench("postgres");
  std::string count_statements = R"(CREATE SEQUENCE statements;
      CREATE FUNCTION count_one() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''statements''); RETURN NULL; END';)";
  for (const char* table : {"devices", "lanes", "streams", "spans", "readings"}) {
    count_statements +=
        fmt::format("CREATE TRIGGER counted AFTER INSERT OR DELETE ON {} EXECUTE FUNCTION count_one();", table);
  }
  ask(bench.db(), count_statements);
  // A query for one row would first send all that is held back, so the writes show the reads as well.
  const auto statements_for = [&bench](int devices, Draft draft) {
    std::vector<Message> messages;
    for (int device = 0; device < devices; ++device) {
      draft.key.device = fmt::format("{}-of-{}", device, devices);
      messages.push_back(draft.message());
    }
    ask(bench.db(), "SELECT setval('statements', 1)");
    REQUIRE(bench.handle(messages).batches_committed == messages.size());
    return ask(bench.db(), "SELECT last_value FROM statements");
  };
  for (const Draft& draft :
       {readings(7, 9), readings(1, 3).with_head(9), readings(4, 6).with_head(9), readings(10, 10)}) {
    CHECK(statements_for(50, draft) == statements_for(1, draft));
  }
}

TEST_CASE("a stream with more gaps than are fetched ahead is settled all the same") {
  Bench bench("postgres");
  for (Seq seq = 2; seq <= 80; seq += 2) bench.send(readings(seq, seq));
  CHECK(bench.send(readings(1, 77)) == 78);
  CHECK(bench.total().pending == 1);
}

TEST_CASE("what was receipted survives a crash of a server that by default does not wait for its disk") {
  Postgres server("shared_buffers = 16MB\nsynchronous_commit = off\nwal_writer_delay = 10s");
  const auto store = cli::open_store(server.url(), cli::Access::write);
  for (Seq seq = 1; seq <= 3; ++seq) REQUIRE(offer(*store, readings(seq, seq)).batches_committed == 1);
  server.crash();

  SECTION("a batch comes while it is down") {
    const Outcome outcome = offer(*store, readings(4, 4));
    CHECK(outcome.replies.empty());
    CHECK(outcome.store_error);
    CHECK_THROWS_AS(cli::open_store(server.url(), cli::Access::write), StoreError);
  }
  SECTION("none does") {}
  server.start();
  CHECK(through_in(offer(*store, readings(4, 4)).replies.at(0)) == 4);
}

TEST_CASE("a statement or a commit that PostgreSQL refuses gives no receipt") {
  Bench bench("postgres");
  Postgres::ask(bench.db(), fmt::format(R"(
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no room''; END';
      CREATE CONSTRAINT TRIGGER refusal AFTER INSERT ON lanes {} FOR EACH ROW EXECUTE FUNCTION refuse())",
                                        GENERATE("", "INITIALLY DEFERRED")));
  const Outcome outcome = bench.handle({readings(1, 2).message()});
  CHECK(outcome.replies.empty());
  CHECK(outcome.settled.empty());
  CHECK(outcome.store_error == "no room");

  Postgres::ask(bench.db(), "DROP TRIGGER refusal ON lanes");
  CHECK(bench.send(readings(3, 3)) == 0);
}

TEST_CASE("a reading that a trigger leaves out without an error gets no receipt") {
  const bool is_postgres = GENERATE(false, true);
  Bench bench(is_postgres ? "postgres" : "sqlite");
  ask(bench.db(),
      is_postgres
          ? R"(
      CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER skip BEFORE INSERT ON readings FOR EACH ROW WHEN (NEW.seq = 2) EXECUTE FUNCTION skip())"
          : "CREATE TRIGGER skip BEFORE INSERT ON larder_readings WHEN NEW.seq = 2 BEGIN SELECT RAISE(IGNORE); END");
  const Outcome outcome = bench.handle({readings(1, 3).message()});
  CHECK(outcome.replies.empty());
  CHECK_THAT(outcome.store_error.value_or(""), Catch::Contains("a trigger"));
  CHECK(bench.send(readings(1, 1)) == 1);
}

TEST_CASE("a snapshot sees one moment, takes parameters as text, and cannot write") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send(readings(1, 3));
  cli::Snapshot snapshot(bench.db());
  bench.send(readings(4, 6));

  const auto seqs_of = [&snapshot](const std::string& device) {
    std::string seqs;
    snapshot.query("SELECT seq FROM readings WHERE seq >= ?2 AND device = ?1 ORDER BY seq", {device, Seq{2}},
                   [&seqs](const cli::sql::Row& row) { seqs += std::to_string(row.integer(0)); });
    return seqs;
  };
  CHECK(seqs_of("probe") == "23");
  CHECK(seqs_of("' OR ''='").empty());
  CHECK(read_ledger(snapshot).total.stored == 3);
  CHECK(snapshot.lanes().at(0).newest.seq == 3);
  CHECK(snapshot.devices().at(0).heard_at == noon);
  CHECK_THROWS_AS(snapshot.query("DELETE FROM readings", {}, [](const cli::sql::Row&) {}), StoreError);
}

}  // namespace larder::server::test
