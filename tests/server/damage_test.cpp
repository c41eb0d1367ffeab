// The first sign that a database is damaged stops receipts, and they stay stopped until the operator has dealt with it.
#include <fstream>

#include "bench.hpp"
#include "common/failure.hpp"
#include "feeds/newest_readings.hpp"
#include "metrics/fleet_metrics.hpp"
#include "status/status.hpp"

namespace larder::server::test {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Store> open_writer(const std::string& db) { return cli::open_store(db, cli::Access::write); }

size_t receipts_for(Store& store, const Draft& draft) {
  return Receiver(store).handle({draft.message()}, noon).replies.size();
}

// It needs no table of readings, so only a remembered sign of damage in one can stop it.
Draft empty_batch() { return {1, 0}; }

template <typename Action>
void check_stopped(const Action& action, const std::string& cause) {
  try {
    action();
    FAIL_CHECK("it went on");
  } catch (const cli::Failure& failure) {
    CHECK(failure.exit_status() == EX_DATAERR);
    CHECK_THAT(failure.what(), Catch::Contains(cause) && Catch::Contains("backup"));
  }
}

void write_in_place(const fs::path& file, std::streamoff at, const std::string& bytes) {
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(at) << bytes;
}

// Spoils the first page of `readings`, in a database that nobody has open.
void damage_readings(const std::string& db, std::optional<Postgres>& server) {
  const std::string garbage(64, '\xff');
  if (!server) {
    const std::string place =
        "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'larder_readings'";
    return write_in_place(db, std::stoll(ask(db, place)), garbage);
  }
  const std::string file = ask(db, "CHECKPOINT; SELECT pg_relation_filepath('readings')");
  server->crash();
  write_in_place(server->data_folder() / file, 0, garbage);
  server->start();
}

}  // namespace

TEST_CASE("a copy written over a running receiver's file is noticed before the next receipt") {
  const Scratch folder;
  const std::string file = folder.path() / "a.db";
  const std::string backup = folder.path() / "backup.db";
  receipts_for(*open_writer(file), readings(1, 10));
  if (GENERATE(true, false)) {
    fs::copy(file, backup);
  } else {
    ask(file, fmt::format("VACUUM INTO '{}'", backup));
  }
  auto store = open_writer(file);
  REQUIRE(receipts_for(*store, readings(11, 500)) == 1);

  SECTION("by cp") { fs::copy(backup, file, fs::copy_options::overwrite_existing); }
  SECTION("by a cp that has only begun") { fs::resize_file(file, 0); }
  SECTION("in place") {
    ask(file, "PRAGMA wal_checkpoint");
    REQUIRE(receipts_for(*store, empty_batch()) == 1);
    write_in_place(file, 0, rig::read_file(backup));
  }
  const std::string as_written = rig::read_file(file);
  check_stopped([&] { receipts_for(*store, readings(501, 501)); }, "wrote over it");
  check_stopped([&] { receipts_for(*store, empty_batch()); }, "wrote over it");
  store.reset();
  CHECK((rig::read_file(file) == as_written));
  check_stopped([&] { open_writer(file); }, "wrote over it");
  if (!as_written.empty()) check_stopped([&] { cli::run_status({file, {}, ""}); }, "wrote over it");

  for (const char* ending : {"", "-wal", "-shm", "-damaged"}) fs::remove(file + ending);
  fs::copy(backup, file);
  CHECK(through_in(Receiver(*open_writer(file)).handle({empty_batch().message()}, noon).replies.at(0)) == 10);
}

TEST_CASE("a receiver that stops without having noticed an overwrite does not merge its log into the copy") {
  const Scratch folder;
  const std::string file = folder.path() / "a.db";
  open_writer(file);
  const std::string backup = rig::read_file(file);
  auto store = open_writer(file);
  receipts_for(*store, readings(1, 10));
  rig::write_file(file, backup);
  store.reset();
  CHECK((rig::read_file(file) == backup));
  check_stopped([&] { open_writer(file); }, "wrote over it");

  fs::remove(file);
  CHECK(receipts_for(*open_writer(file), readings(1, 1)) == 1);
}

TEST_CASE("a log that is deleted under a running receiver stops receipts, and what it held is kept") {
  const Scratch folder;
  const std::string file = folder.path() / "a.db";
  auto store = open_writer(file);
  REQUIRE(receipts_for(*store, readings(1, 10)) == 1);
  fs::remove(file + "-wal");
  CHECK_THROWS_WITH(receipts_for(*store, readings(11, 11)), Catch::Contains("-wal was deleted"));
  store.reset();
  CHECK(ask(file, "SELECT count(*) FROM readings WHERE seq <= 10") == "10");
}

TEST_CASE("what other programs do through SQLite is not taken for an overwrite") {
  Bench bench("sqlite");
  Seq seq = 0;
  for (const char* sql :
       {"SELECT 1", "DELETE FROM readings; VACUUM", "CREATE INDEX theirs ON larder_readings (ts); ANALYZE",
        "PRAGMA auto_vacuum = FULL; VACUUM", "DELETE FROM readings"}) {
    CAPTURE(sql);
    for (const char* step : {"SELECT 1", sql}) {
      ask(bench.db(), step);
      ask(bench.db(), "PRAGMA wal_checkpoint(TRUNCATE)");
      fs::last_write_time(bench.db(), fs::file_time_type::clock::now());
      bench.send(readings(seq + 1, seq + 300));
      seq += 300;
    }
  }
  CHECK(bench.total().stored == seq);
}

TEST_CASE("corruption stops receipts for good, whichever connection meets it") {
  const std::string kind = GENERATE("sqlite", "postgres");
  const Scratch folder;
  std::optional<Postgres> server;
  if (kind == "postgres") server.emplace();
  const std::string db = server ? server->url() : (folder.path() / "a.db").string();
  receipts_for(*open_writer(db), readings(1, 3));
  damage_readings(db, server);
  const std::string cause = server ? "invalid page" : "malformed";

  for (const std::string finder : {"store", "latest", "metrics"}) {
    CAPTURE(kind, finder);
    auto store = open_writer(db);
    // It names the database otherwise, so like another process it can learn of the damage only from what is recorded.
    const auto other = server ? open_writer(db + "&connect_timeout=9") : nullptr;
    REQUIRE(receipts_for(*store, empty_batch()) == 1);
    if (finder == "store") check_stopped([&] { receipts_for(*store, readings(3, 4)); }, cause);
    if (finder == "latest") CHECK_THROWS_AS(cli::NewestReadings(db).of({"probe"}, {}), StoreError);
    if (finder == "metrics") CHECK(cli::FleetMetrics(db).text().empty());

    check_stopped([&] { receipts_for(*store, empty_batch()); }, cause);
    check_stopped([&] { open_writer(db); }, cause);
    if (other) check_stopped([&] { receipts_for(*other, empty_batch()); }, cause);
    store.reset();
    if (server) ask(db, "UPDATE larder_schema SET damage = NULL");
    fs::remove(folder.path() / "a.db-damaged");
    fs::remove(folder.path() / "a.db-wal");
  }
}

}  // namespace larder::server::test
