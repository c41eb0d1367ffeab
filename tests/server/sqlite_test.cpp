// What is particular to a database in a file: whose file it is, locks, a full disk, copies and restores.
#include <sqlite3.h>

#include <fstream>
#include <sstream>

#include "bench.hpp"
#include "common/failure.hpp"
#include "store/sqlite_file.hpp"
#include "store/sqlite_store.hpp"

namespace larder::server::test {
namespace {

using cli::Access;
using cli::open_store;

cli::sqlite::Connection other_client(const std::string& file) {
  return {file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

std::string text_of_query(const std::string& file, const std::string& sql) {
  cli::sqlite::Connection db = other_client(file);
  cli::sqlite::Statement statement(db, sql);
  std::string text;
  for (cli::sqlite::Rows rows = statement.query(); rows.next();) text += rows.text(0) + '\n';
  return text;
}

std::map<std::string, std::string> contents_of(const Scratch& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path()).rdbuf();
    files[entry.path()] = bytes.str();
  }
  return files;
}

void check_refused_untouched(const Scratch& folder, const std::string& file, const std::string& why) {
  const auto before = contents_of(folder);
  for (const Access access : {Access::write, Access::read}) {
    std::string message;
    try {
      open_store(file, access);
    } catch (const cli::Failure& failure) {
      message = failure.what();
    }
    CAPTURE(message);
    CHECK(message.find(why) != std::string::npos);
    CHECK((contents_of(folder) == before));
  }
}

Outcome deliver_to(Store& store, const Draft& draft) { return Receiver(store).handle({draft.message()}, noon); }

Seq through_after(const std::string& file, const Draft& draft) {
  return through_in(deliver_to(*open_store(file, Access::write), draft).replies.at(0));
}

}  // namespace

TEST_CASE("the tables have their documented names and columns") {
  const Scratch folder;
  const std::string file = folder.path() / "odd name?#%41.db";
  through_after(file, {1, 4, {record(1, R"({"a":1.0})"), record(1), record(2, "7")}, {loss(3, 4, "torn")}, 9});
  const auto rows = [&file](const std::string& table, const std::string& columns) {
    return text_of_query(file, "SELECT json_array(device, lane, stream, " + columns + ") FROM " + table);
  };
  CHECK(rows("readings", "seq, ts, time_quality, received_at, payload") ==
        R"(["probe","main","aa",1,1767225600000,"synced",1767268800000,"{\"a\":1.0}"])"
        "\n");
  CHECK(rows("losses", "first_seq, last_seq, reason") == R"(["probe","main","aa",2,2,"rejected"])"
                                                         "\n"
                                                         R"(["probe","main","aa",3,4,"torn"])"
                                                         "\n");
  CHECK(rows("conflicts", "seq, ts, received_at, payload") ==
        R"(["probe","main","aa",1,1767225600000,1767268800000,"{}"])"
        "\n");
  CHECK(text_of_query(file, "SELECT record FROM rejections") == record(2, "7") + '\n');
  CHECK(read_ledger(*open_store(file, Access::read)).total.pending == 5);
  CHECK(contents_of(folder).size() == 2);  // the file and its reserve
}

TEST_CASE("commits are synced, and a reader does not hold them up") {
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "a.db", Access::write);
  constexpr int synchronous_full = 2;
  CHECK(db.integer("PRAGMA synchronous") == synchronous_full);

  cli::sqlite::Connection reader = other_client(folder.path() / "a.db");
  reader.execute("BEGIN; SELECT * FROM readings");
  const auto store = cli::make_sqlite_store(std::move(db));
  CHECK(deliver_to(*store, readings(1, 1)).batches_committed == 1);
}

TEST_CASE("an unrelated file is refused and left as it was") {
  const Scratch folder;
  const std::string file = folder.path() / "theirs";
  SECTION("text") {
    std::ofstream(file) << GENERATE(std::string("x"), std::string(5000, 'x'), std::string(5000, '\0'));
  }
  SECTION("another program's database") { other_client(file).execute("CREATE TABLE readings (x)"); }
  SECTION("another program's database with a log still to be applied") {
    cli::sqlite::Connection db = other_client(file);
    sqlite3_db_config(db.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    db.execute("PRAGMA journal_mode = WAL; CREATE TABLE notes (x)");
  }
  check_refused_untouched(folder, file, "is not a Larder database");
}

TEST_CASE("a database from a newer release is refused and left as it was") {
  const Scratch folder;
  through_after(folder.path() / "a.db", readings(1, 1));
  other_client(folder.path() / "a.db").execute("UPDATE larder_schema SET version = version + 1");
  check_refused_untouched(folder, folder.path() / "a.db", "newer than this program's");
}

TEST_CASE("only a writer creates a database, and it accepts an empty file") {
  const Scratch folder;
  CHECK_THROWS_AS(open_store(folder.path() / "a.db", Access::read), cli::Failure);
  CHECK(contents_of(folder).empty());
  std::ofstream(folder.path() / "a.db").close();
  CHECK_THROWS_AS(open_store(folder.path() / "a.db", Access::read), cli::Failure);
  CHECK(through_after(folder.path() / "a.db", readings(1, 1)) == 1);
}

TEST_CASE("a database that cannot be written gives no receipt, says why and recovers") {
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "a.db", Access::write);
  cli::sqlite::Connection other = other_client(folder.path() / "a.db");
  sqlite3_busy_timeout(db.handle(), 0);

  const bool locked = GENERATE(true, false);
  sqlite3* culprit = locked ? other.handle() : db.handle();
  const auto store = cli::make_sqlite_store(std::move(db));
  const auto execute = [culprit](const char* sql) {
    REQUIRE(sqlite3_exec(culprit, sql, nullptr, nullptr, nullptr) == 0);
  };
  const std::vector<Message> messages{
      readings(1, 1).message(), readings(2, 500).message(), {"larder/probe/up/time", R"({"token":"t"})"}};

  execute(locked ? "BEGIN EXCLUSIVE" : "PRAGMA max_page_count = 1");
  const Outcome failed = Receiver(*store).handle(messages, noon);
  CHECK(failed.store_error.value_or("") == (locked ? "database is locked" : "database or disk is full"));
  REQUIRE(failed.replies.size() == 1);
  CHECK(failed.replies[0].topic == "larder/probe/down/time");
  CHECK(read_ledger(*store).devices.empty());

  execute(locked ? "ROLLBACK" : "PRAGMA max_page_count = 100000");
  CHECK(Receiver(*store).handle(messages, noon).batches_committed == 2);
  CHECK(read_ledger(*store).total.stored == 500);
}

TEST_CASE("a commit that fails gives no receipt") {
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "a.db", Access::write);
  sqlite3_commit_hook(
      db.handle(), [](void*) { return 1; }, nullptr);
  const Outcome outcome = deliver_to(*cli::make_sqlite_store(std::move(db)), readings(1, 1));
  CHECK(outcome.replies.empty());
  CHECK(outcome.store_error);
}

TEST_CASE("two receivers on one database agree on through") {
  const Scratch folder;
  const auto one = open_store(folder.path() / "a.db", Access::write);
  const auto two = open_store(folder.path() / "a.db", Access::write);
  CHECK(through_in(deliver_to(*one, readings(4, 6)).replies.at(0)) == 0);
  CHECK(through_in(deliver_to(*two, readings(1, 4)).replies.at(0)) == 6);
  CHECK(through_in(deliver_to(*one, readings(7, 7)).replies.at(0)) == 7);
  CHECK(read_ledger(*two).total.duplicates == 1);
}

TEST_CASE("a database restored from an older copy reveals its gap and takes the readings again") {
  const Scratch folder;
  const std::string file = folder.path() / "a.db";
  through_after(file, readings(1, 10));
  std::filesystem::copy(file, folder.path() / "copy.db");
  CHECK(through_after(file, readings(11, 30)) == 30);
  std::filesystem::rename(folder.path() / "copy.db", file);

  CHECK(through_after(file, readings(31, 31)) == 10);
  CHECK(through_after(file, losing(11, 15, "overwritten")) == 15);
  CHECK(through_after(file, readings(16, 30)) == 31);
  CHECK(text_of_query(file, "SELECT count(*) FROM readings") == "26\n");
}

TEST_CASE("a database replaced under a running receiver gives no receipt, and its replacement is unharmed") {
  const Scratch folder;
  const std::string file = folder.path() / "a.db";
  through_after(file, readings(1, 10));
  std::filesystem::copy(file, folder.path() / "copy.db");
  {
    const auto store = open_store(file, Access::write);
    deliver_to(*store, readings(11, 20));
    std::filesystem::rename(folder.path() / "copy.db", file);
    CHECK_THROWS_AS(deliver_to(*store, readings(21, 30)), cli::Failure);
  }
  CHECK(through_after(file, {31, 30}) == 10);
}

}  // namespace larder::server::test
