// A start after a crash: it reads little, and still refuses a log that is another copy's.
#include "bench.hpp"
#include "sqlite_steps.hpp"

namespace larder::server::test {
namespace {

// The files as kill -9 would leave them. Returns the database's name.
std::string copy_as_crashed(const std::string& file, const Scratch& folder) {
  std::string copy = folder.path() / "crashed.db";
  for (const char* ending : {"", "-wal"}) std::filesystem::copy(file + ending, copy + ending);
  return copy;
}

}  // namespace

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
