// `readings` on PostgreSQL, partitioned by time with the statements in the manual.
#include "bench.hpp"
#include "prune/prune.hpp"

namespace larder::server::test {

TEST_CASE("a table that is partitioned under a running receiver holds each reading once, whatever its time") {
  constexpr UnixMs in_2028 = 1'830'297'600'000 + 5;
  constexpr UnixMs in_2031 = 1'924'992'000'000;
  Bench bench("postgres");
  bench.now = in_2031;
  bench.send({1, 2, {record(1, "{}", estimated_at(noon)), record(2)}});
  const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/age.md");
  const auto run_from_page = [&](const char* first_words) {
    const size_t start = page.find(first_words);
    ask(bench.db(), page.substr(start, page.find("```", start) - start));
  };
  run_from_page("BEGIN;");

  bench.send({1, 3, {record(1, "{}", synced_at(in_2028)), record(2), record(3, "{}", synced_at(in_2031))}});
  // Each copy of an undated reading has another time, so no unique index that includes the time could catch it.
  for (int copy = 0; copy < 2; ++copy, ++bench.now) bench.send({4, 4, {record(4, "{}", R"("ts":null)")}});
  CHECK(ask(bench.db(), "SELECT seq, tableoid::regclass FROM readings ORDER BY seq") ==
        "1|readings_2028\n2|readings_until_2028\n3|larder_other_readings\n4|larder_other_readings");
  CHECK(ask(bench.db(), "SELECT seq FROM readings_by_cursor ORDER BY cursor") == "2\n3\n1\n4");
  CHECK(ask(bench.db(), "SELECT count(*) FROM timed_readings") == "4");
  CHECK(ask(bench.db(), "SELECT count(*) FROM pg_index WHERE indrelid = 'readings_2028'::regclass") == "5");
  CHECK(bench.total().duplicates == 3);

  CHECK_THROWS_WITH(run_from_page("DO $$"), Catch::Contains("not empty"));
  REQUIRE(cli::run_prune({bench.db(), "2026-01-02"}) == 0);
  run_from_page("DO $$");
  CHECK(ask(bench.db(), "SELECT count(to_regclass('readings_until_2028'))") == "0");
  bench.send(readings(2, 2));
  CHECK(ask(bench.db(), "SELECT seq FROM readings ORDER BY seq") == "1\n3\n4");
}

}  // namespace larder::server::test
