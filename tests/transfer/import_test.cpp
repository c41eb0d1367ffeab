// `larder import`, into real SQLite and PostgreSQL.
#include <larder/journal/journal.hpp>
#include <larder/journal/name.hpp>

#include "server/bench.hpp"
#include "support/chip_dump.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

using Catch::Contains;
using server::test::Bench;
using server::test::Draft;
using server::test::noon;

constexpr const char* dumped_stream = "00000000000000dd";

// The main lane of the device `probe`. Its reading n is {"n":n}, at n minutes past noon.
class DeadDevice {
 public:
  explicit DeadDevice(uint32_t sectors = 8, const char* lane = "main") : flash_({512, sectors, 1, 0xFF}) {
    REQUIRE(journal_.begin(flash_, 0xdd, detail::label_of(lane)));
  }

  static std::string values(int64_t n) { return fmt::format(R"({{"n":{}}})", n); }
  static int64_t time(int64_t n) { return noon + n * 60'000; }

  // A full journal drops its oldest readings.
  void take(uint32_t count, uint32_t kind = json_kind) {
    for (uint32_t i = 0; i < count; ++i) {
      const std::string text = values(journal_.head() + 1);
      const Reading reading{at_unix_ms(time(journal_.head() + 1)), kind, text.data(), text.size()};
      if (journal_.append(&reading)) continue;
      journal_.evict();
      REQUIRE(journal_.append(&reading));
    }
  }

  void receipt(uint32_t through) {
    journal_.release(through);
    REQUIRE(journal_.flush());
  }

  // As it would have sent them.
  [[nodiscard]] Draft batch(int64_t first, int64_t last) const {
    Draft draft{first, last};
    for (int64_t n = first; n <= last; ++n) {
      draft.records.push_back(server::test::record(n, values(n), server::test::synced_at(time(n))));
    }
    return draft.on(dumped_stream).with_head(journal_.head());
  }

  [[nodiscard]] std::string dump() const { return {flash_.bytes().begin(), flash_.bytes().end()}; }

 private:
  testing::StrictFlash flash_;
  Journal journal_;
};

Finished import_dump(const std::string& db, const std::string& dump, std::vector<std::string> options = {},
                     const std::string& device = "probe") {
  TestRig rig;
  rig::write_file(rig.path() / "dump.bin", dump);
  options.insert(options.begin(), {LARDER_PROGRAM, "import", "dump.bin", "--db", db, "--device", device});
  return rig.run(options);
}

// How many readings of the dumped stream have the values and the time that they were taken with.
std::string intact_readings(const Bench& bench) {
  return ask(bench.db(), fmt::format(R"(SELECT count(*) FROM readings WHERE stream = '{}' AND time_quality = 'synced'
                                        AND payload = '{{"n":' || seq || '}}' AND ts = {} + seq * 60000)",
                                     dumped_stream, noon));
}

}  // namespace

TEST_CASE("import clears the abandoned losses of a replaced device, and a second import changes nothing") {
  Bench bench(GENERATE("sqlite", "postgres"));
  DeadDevice device(128);
  device.take(10);
  device.receipt(8);
  device.take(1490);
  bench.now = DeadDevice::time(10);
  bench.send(device.batch(1, 10));
  bench.send(server::test::readings(1, 1).with_head(5));
  REQUIRE(bench.losses(dumped_stream) == "11-1500 abandoned");

  const Finished first = import_dump(bench.db(), device.dump());
  CHECK(first.status == 0);
  CHECK(first.output == "probe/main, stream 00000000000000dd: 1490 stored, 10 already there\n");
  CHECK_THAT(import_dump(bench.db(), device.dump()).output, Contains("0 stored, 1500 already there"));
  CHECK(intact_readings(bench) == "1500");
  const server::Tally total = bench.total();
  CHECK(std::tie(total.stored, total.pending, total.lost, total.conflicts) == std::tuple(1501, 4, 0, 0));
  CHECK(total.duplicates == 0);
  CHECK(ask(bench.db(), "SELECT current_stream, issued, lost FROM lanes") == "aa|1505|0");
}

TEST_CASE("import names the children by --child-key, or else as the lane last did") {
  Bench bench(GENERATE("sqlite", "postgres"));
  DeadDevice device;
  device.take(2);
  CHECK(import_dump(bench.db(), device.dump(), {"--child-key", "\"n\""}).status == 64);
  CHECK(import_dump(bench.db(), device.dump(), {"--child-key", "n"}).status == 0);
  device.take(1);
  CHECK(import_dump(bench.db(), device.dump()).status == 0);
  CHECK(ask(bench.db(), "SELECT child FROM readings ORDER BY seq") == "1\n2\n3");
}

TEST_CASE("an import is no sign of life, and leaves the lane with the device that is in service") {
  Bench bench(GENERATE("sqlite", "postgres"));
  DeadDevice device;
  device.take(20);
  const bool was_about_to_come_back = GENERATE(false, true);
  if (was_about_to_come_back) bench.send(device.batch(1, 1));
  bench.send(server::test::readings(1, 1).with_head(5));
  bench.now += 1000;
  if (was_about_to_come_back) bench.send(device.batch(1, 1));
  const auto signs = [&bench] {
    return ask(bench.db(), "SELECT heard_at FROM devices") + '\n' +
           ask(bench.db(), "SELECT current_stream, reported_at, interleavings, lost_at FROM lanes") + '\n' +
           ask(bench.db(), "SELECT max(last_heard), max(returned_at) FROM streams");
  };
  const std::string before = signs();

  REQUIRE(import_dump(bench.db(), device.dump()).status == 0);
  CHECK(intact_readings(bench) == "20");
  CHECK(signs() == before);
  CHECK(bench.total().pending == 4);
  CHECK(bench.total().lost == 0);
}

TEST_CASE("import says why each reading that the dump lacks is missing") {
  Bench bench(GENERATE("sqlite", "postgres"));
  DeadDevice device(4);
  device.take(10);
  device.receipt(10);
  bench.now = DeadDevice::time(4);
  bench.send(device.batch(1, 4));
  device.take(140);
  std::string dump = device.dump();
  dump[dump.find(DeadDevice::values(130))] = '!';

  const Finished finished = import_dump(bench.db(), dump);
  CHECK(finished.status == 0);
  CHECK_THAT(finished.output, Contains("Still missing: 1 damaged, ") && Contains(" evicted, 6 overwritten"));
  const int64_t oldest = std::stoll(ask(bench.db(), "SELECT min(seq) FROM readings WHERE seq > 4"));
  CHECK(bench.losses(dumped_stream) == fmt::format("5-10 overwritten, 11-{} evicted, 130-130 damaged", oldest - 1));
  CHECK(intact_readings(bench) == std::to_string(4 + 150 - oldest));
  CHECK(bench.total().pending == 0);
}

TEST_CASE("a dump that is cut short declares no loss, and a whole one completes it") {
  Bench bench("sqlite");
  DeadDevice device;
  device.take(90);
  const std::string dump = device.dump();
  const Finished part = import_dump(bench.db(), dump.substr(0, dump.find(DeadDevice::values(GENERATE(50, 89)))));
  CHECK(part.status == 65);
  CHECK_THAT(part.log, Contains("partly outside the dump"));
  CHECK(bench.total().stored > 0);
  CHECK(bench.total().lost == 0);

  CHECK(import_dump(bench.db(), dump).status == 0);
  CHECK(intact_readings(bench) == "90");
  CHECK(bench.total().pending + bench.total().lost == 0);
}

TEST_CASE("import keeps a pending reading that differs as a conflict, and leaves a receipted one alone") {
  Bench bench("sqlite");
  DeadDevice device;
  device.take(1, /*kind of a struct=*/12345);
  device.receipt(1);
  device.take(1);
  bench.send(server::test::readings(1, 2).on(dumped_stream));
  CHECK_THAT(import_dump(bench.db(), device.dump()).output, Contains("0 stored, 1 already there, 1 kept as conflicts"));
  CHECK(ask(bench.db(), "SELECT seq, payload FROM conflicts") == R"(2|{"n":2})");
  CHECK(ask(bench.db(), "SELECT DISTINCT payload FROM readings") == "{}");
}

TEST_CASE("import does not bring back what was pruned") {
  Bench bench("sqlite");
  DeadDevice device;
  device.take(4);
  device.receipt(4);
  device.take(6);
  bench.now = DeadDevice::time(8);
  bench.send(device.batch(1, 8));
  REQUIRE(TestRig().run({LARDER_PROGRAM, "prune", "--db", bench.db(), "--before", "2026-01-01T12:06:30Z"}).status == 0);
  CHECK_THAT(import_dump(bench.db(), device.dump()).output, Contains("2 stored, 8 already there"));
  CHECK(ask(bench.db(), "SELECT min(seq), count(*) FROM readings") == "7|4");
}

TEST_CASE("import dates a node's readings by its clock, keeps their bytes, and finds its lanes' names") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const std::string dump = chip_with_a_node({4096, 8, 1, 0xFF});
  CHECK_THAT(import_dump(bench.db(), dump, {}, "prone").log, Contains("another device id than prone"));
  CHECK(import_dump(bench.db(), dump).status == 0);
  CHECK(ask(bench.db(), "SELECT ts, time_quality, payload FROM readings WHERE lane = 'main' ORDER BY seq") ==
        "1767225600000|synced|{\"soil\":\n1}\n"
        "1767312005000|estimated|{\"soil\":2}");
  CHECK(ask(bench.db(), "SELECT device, payload FROM readings WHERE lane = 'diag'") ==
        R"(probe|{"kind":0,"base64":"YWJj"})");
}

TEST_CASE("import needs to be told the name of a lane if the dump has only its checksum") {
  Bench bench("sqlite");
  DeadDevice device(8, "diag");
  device.take(1);
  const Finished unnamed = import_dump(bench.db(), device.dump());
  CHECK(unnamed.status == 65);
  CHECK_THAT(unnamed.log, Contains("--lane NAME"));

  std::vector<std::string> options;
  SECTION("by the option") { options = {"--lane", "diag"}; }
  SECTION("by another device") {
    Draft other = server::test::readings(1, 1);
    other.key = {"other", "diag", "bb"};
    bench.send(other);
  }
  CHECK(import_dump(bench.db(), device.dump(), options).status == 0);
  CHECK(ask(bench.db(), "SELECT lane, seq FROM readings WHERE device = 'probe'") == "diag|1");
}

TEST_CASE("import refuses another device's dump, and input that is no dump") {
  Bench bench("sqlite");
  DeadDevice device;
  device.take(5);
  bench.now = DeadDevice::time(1);
  bench.send(device.batch(1, 1));
  const Finished mistaken = import_dump(bench.db(), device.dump(), {}, "probe-2");
  CHECK(mistaken.status == 65);
  CHECK_THAT(mistaken.log, Contains("from probe, not probe-2"));
  CHECK(import_dump(bench.db(), device.dump(), {}, "a/b").status == 64);
  CHECK(import_dump(bench.db(), device.dump(), {"--lane", "other"}).status == 65);
  CHECK(ask(bench.db(), "SELECT device, seq FROM readings") == "probe|1");

  const std::string absent = bench.db() + ".new";
  CHECK_THAT(import_dump(absent, ":020000040000FA\r\n").log, Contains("raw bytes"));
  CHECK_FALSE(std::filesystem::exists(absent));
}

TEST_CASE("import makes no database unless it is told to, and upgrades none") {
  const std::string kind = GENERATE("sqlite", "postgres");
  DeadDevice device;
  device.take(5);
  const Scratch folder;
  const std::string absent = kind == "sqlite" ? (folder.path() / "lader.db").string() : Postgres::shared().new_schema();
  const Finished misspelt = import_dump(absent, device.dump());
  CHECK(misspelt.status == 66);
  CHECK_THAT(misspelt.log, Contains("--create"));
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK_THROWS(ask(absent, "SELECT * FROM larder_schema"));
  CHECK_THAT(import_dump(absent, device.dump(), {"--create"}).output, Contains("5 stored"));

  const std::string old = old_database(2, kind, folder);
  CHECK_THAT(import_dump(old, device.dump()).log, Contains("needs a newer schema"));
  CHECK(ask(old, "SELECT version FROM larder_schema") == "2");
}

TEST_CASE("a gateway whose journal was imported beside a running receiver can still deliver it") {
  TestRig rig;
  rig.start_backend();
  rig.deliver(20);
  rig.link().go_down();
  rig.start_sender();
  rig.take(200);
  rig.sender().kill();
  const Finished imported =
      import_dump(rig.layout().database, rig::read_file(rig.journal()), {"--crystal"}, rig.layout().device);
  CHECK(imported.status == 0);
  rig.require_exactly_once(220);

  rig.link().come_up();
  rig.deliver(5);
  rig.require_exactly_once(225);
}

}  // namespace larder::test
