// A start after a crash: it reads little, and still refuses a log that is another copy's.
#include "bench.hpp"
#include "sqlite_steps.hpp"
#include "store/big_endian.hpp"
#include "store/sqlite.hpp"

namespace larder::server::test {
namespace {

// The files as kill -9 would leave them. Returns the database's name.
std::string copy_as_crashed(const std::string& file, const Scratch& folder) {
  std::string copy = folder.path() / "crashed.db";
  for (const char* ending : {"", "-wal"}) std::filesystem::copy(file + ending, copy + ending);
  return copy;
}

// While it lives, every commit stays in the log.
cli::sqlite::Connection hold_back_checkpoints(const std::string& file) {
  cli::sqlite::Connection db(file, SQLITE_OPEN_READWRITE);
  db.execute("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(TRUNCATE); BEGIN; SELECT * FROM larder_schema");
  return db;
}

// Starts on the files as a kill would leave them after each page of a checkpoint.
void check_each_cut_of_checkpoint(const std::string& db) {
  constexpr size_t page_size = 4096;
  const std::string readings = ask(db, "SELECT count(*), sum(seq) FROM readings");
  const std::string log = rig::read_file(db + "-wal");
  std::map<size_t, std::string> pages;
  for (size_t at = 32; at < log.size(); at += 24 + page_size)
    pages[cli::big_endian_at(log, at)] = log.substr(at + 24, page_size);
  REQUIRE(pages.size() > 20);
  std::string contents = rig::read_file(db);
  for (const auto& [number, bytes] : pages) {
    CAPTURE(number);
    const Scratch folder;
    const std::string file = copy_as_crashed(db, folder);
    rig::write_file(file, contents);
    REQUIRE_NOTHROW(cli::open_store(file, cli::Access::write));
    CHECK(ask(file, "SELECT count(*), sum(seq) FROM readings") == readings);
    contents.resize(std::max(contents.size(), number * page_size));
    contents.replace((number - 1) * page_size, page_size, bytes);
  }
}

}  // namespace

TEST_CASE("a kill while an upgrade's log is moved into the file is not taken for damage") {
  const Scratch folder;
  const std::string db = larder::test::schema_1_database("sqlite", folder);
  ask(db,
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
      "INSERT INTO readings SELECT 'many', 'main', 'aa', i, i, 'synced', i, '{}' FROM n");
  const auto reader = hold_back_checkpoints(db);
  const auto store = cli::open_store(db, cli::Access::write);
  check_each_cut_of_checkpoint(db);
}

TEST_CASE("a log with a VACUUM in it is taken over its own file, and not over another program's") {
  Bench bench("sqlite");
  bench.send(readings(1, 200));
  const auto reader = hold_back_checkpoints(bench.db());
  for (Seq seq = 201; seq <= 205; ++seq) bench.send(readings(seq, seq));
  ask(bench.db(), "VACUUM");
  bench.send(readings(206, 206));
  CHECK_NOTHROW(cli::open_store(bench.db(), cli::Access::write));  // as prune does, beside the receiver
  check_each_cut_of_checkpoint(bench.db());

  const Scratch folder;
  const std::string other = folder.path() / "other.db";
  cli::sqlite::Connection(other, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE).execute("CREATE TABLE mine (a)");
  const std::string file = copy_as_crashed(bench.db(), folder);
  rig::write_file(file, rig::read_file(other));
  CHECK_THROWS_WITH(cli::open_store(file, cli::Access::write), Catch::Contains("not a Larder database"));
  CHECK((rig::read_file(file) == rig::read_file(other)));
}

TEST_CASE("a VACUUM that a reader lets only partly into the file is not taken for damage") {
  Bench bench("sqlite");
  for (Seq batch = 0; batch < 12; ++batch) bench.send(readings(batch * 500 + 1, batch * 500 + 500));
  ask(bench.db(), "DELETE FROM readings WHERE seq <= 3000");
  std::optional earlier_reader(hold_back_checkpoints(bench.db()));
  ask(bench.db(), "VACUUM");
  cli::sqlite::Connection reader(bench.db(), SQLITE_OPEN_READWRITE);
  reader.execute("BEGIN; SELECT * FROM larder_schema");
  earlier_reader.reset();
  // This changes the first page again, so the checkpoint leaves that one out.
  ask(bench.db(), "PRAGMA user_version = 1; PRAGMA wal_checkpoint(PASSIVE)");
  CHECK(read_ledger(*cli::open_store(bench.db(), cli::Access::write)).total.stored == 6000);
}

TEST_CASE("a start after a crash does the same work for any size of database") {
  const auto work_of_start = [](Seq batches) {
    Bench bench("sqlite");
    for (Seq batch = 0; batch < batches; ++batch) bench.send(readings(batch * 500 + 1, batch * 500 + 500));
    const Scratch folder;
    const std::string file = copy_as_crashed(bench.db(), folder);
    std::int64_t steps = 0;
    const SqliteSteps watch([&steps] { ++steps; });
    const auto store = cli::open_store(file, cli::Access::write);
    const std::int64_t work = steps;
    CHECK(read_ledger(*store).total.stored == batches * 500);
    return work;
  };
  CHECK(work_of_start(20) < work_of_start(1) + 100);
}

TEST_CASE("a log is refused over a copy that lacks a commit from before it, and taken over one that lacks none") {
  Bench bench("sqlite");
  const auto merged_file = [&bench] {
    REQUIRE(ask(bench.db(), "SELECT 1 FROM streams; PRAGMA wal_checkpoint(RESTART)").find("1\n0|") == 0);
    return rig::read_file(bench.db());
  };
  bench.send(readings(1, 1));
  const std::string too_old = merged_file();
  bench.send(readings(2, 2));
  const std::string at_start_of_log = merged_file();
  bench.send(readings(3, 3));
  ask(bench.db(), "UPDATE listening SET since_at = 5");  // another program's commit

  const Scratch folder;
  const std::string file = copy_as_crashed(bench.db(), folder);
  rig::write_file(file, too_old);
  CHECK_THROWS_WITH(cli::open_store(file, cli::Access::write), Catch::Contains("another copy's log"));
  CHECK((rig::read_file(file) == too_old));
  rig::write_file(file, at_start_of_log);
  CHECK(read_ledger(*cli::open_store(file, cli::Access::write)).total.stored == 3);
}

}  // namespace larder::server::test
