// `larder prune`, and what the receiver and `larder status` make of the readings that it has deleted.
#include "prune/prune.hpp"

#include "export/times.hpp"
#include "monitor/field.hpp"
#include "prune/pruner.hpp"
#include "status/status_text.hpp"

namespace larder::cli::test {
namespace {

using larder::test::ask;

// A reading a minute, the first of them a minute after midnight, three days before the new year.
void send_minutes(Field& field, const std::string& device, server::Seq first, server::Seq last) {
  std::vector<std::string> records;
  for (server::Seq seq = first; seq <= last; ++seq) {
    records.push_back(
        fmt::format(R"({{"seq":{},"ts":{},"values":{{}}}})", seq, new_year - 3 * day_ms + seq * minute_ms));
  }
  field.send_batch(device, first, records);
}

void prune_before_minute(const Field& field, std::int64_t minute) {
  REQUIRE(run_prune({field.db(), std::to_string(new_year - 3 * day_ms + minute * minute_ms)}) == 0);
}

std::string stored_seqs(const Field& field) { return ask(field.db(), "SELECT seq FROM readings ORDER BY seq"); }

ExportOptions after_cursor(const Field& field, const std::string& cursor) {
  return {field.db(), "jsonl", field.path() / "after.jsonl", false, {}, cursor};
}

std::string last_cursor(const Field& field) { return ask(field.db(), "SELECT max(cursor) FROM readings_by_cursor"); }

}  // namespace

TEST_CASE("prune deletes what is older than the time, and status counts that apart") {
  ON_EACH_DATABASE();
  send_minutes(field, "a", 1, 2500);
  send_minutes(field, "b", 1, 3);
  field.lose("b", 4, 4'000'000'000'000, "evicted");
  field.send("b", {4'000'000'000'001, Field::at(new_year - 9 * day_ms)});
  field.send("b", {4'000'000'000'002, Field::at(new_year)});
  CHECK_THAT(status_as_text(field.fleet(), 2), !Catch::Contains("pruned"));

  REQUIRE(run_prune({field.db(), "2026-01-02", true}) == 0);
  CHECK(field.fleet().total.stored == 2505);
  prune_before_minute(field, 2);
  prune_before_minute(field, 2499);
  CHECK(stored_seqs(field) == "2499\n2500\n4000000000002");
  const FleetStatus fleet = field.fleet();
  CHECK(fleet.total.stored == 3);
  CHECK(fleet.total.pruned == 2502);
  CHECK(fleet.total.pending == 0);
  CHECK_THAT(status_as_text(fleet, 2), Catch::Contains("duplicates  pruned\n") && Catch::Contains("  2502\n"));
}

TEST_CASE("a pruned reading that is sent again is not stored, and a late or a different one is kept") {
  ON_EACH_DATABASE();
  send_minutes(field, "a", 1, 2);
  send_minutes(field, "a", 4, 6);
  prune_before_minute(field, 6);
  const std::string cursor = ask(field.db(), "SELECT max(cursor) FROM readings_by_cursor");

  send_minutes(field, "a", 1, 7);
  CHECK(ask(field.db(), "SELECT seq FROM readings_by_cursor WHERE cursor > " + cursor + " ORDER BY cursor") == "3\n7");
  CHECK(stored_seqs(field) == "3\n6\n7");
  CHECK(field.fleet().total.duplicates == 5);
  CHECK(field.fleet().total.pruned == 4);

  // As from a unit that was flashed with a used journal.
  for (int i = 0; i < 2; ++i) field.send("a", {1, Field::at(new_year), R"({"other":1})"});
  CHECK(ask(field.db(), "SELECT seq, payload FROM conflicts") == R"(1|{"other":1})");
  CHECK(stored_seqs(field) == "3\n6\n7");
}

TEST_CASE("prune keeps what a feed has yet to republish") {
  ON_EACH_DATABASE();
  send_minutes(field, "a", 3, 4);
  ask(field.db(), "INSERT INTO larder_feeds SELECT 'feed', max(cursor), '', 0, NULL FROM readings_by_cursor");
  send_minutes(field, "a", 1, 2);
  prune_before_minute(field, 9);
  CHECK(stored_seqs(field) == "1\n2");
  ask(field.db(), "DELETE FROM larder_feeds");
  prune_before_minute(field, 9);
  CHECK(stored_seqs(field).empty());
  CHECK(field.fleet().total.pruned == 4);
}

TEST_CASE("a receiver stores between prune's transactions, and one that fails is counted once") {
  ON_EACH_DATABASE();
  send_minutes(field, "a", 1, 2500);
  const auto store = open_store(field.db(), Access::write);
  std::optional<Snapshot> snapshot(field.db());
  Pruner pruner(*store, find_old_readings(*snapshot, {new_year}), {new_year, newest_cursor(*snapshot)});
  snapshot.reset();

  pruner.take_turn({});
  CHECK(field.fleet().total.pruned == 1000);
  send_minutes(field, "a", 990, 1010);
  ask(field.db(), "ALTER TABLE larder_schema RENAME COLUMN pruned_cursor TO away");
  CHECK_THROWS_AS(pruner.take_turn({}), server::StoreError);
  ask(field.db(), "ALTER TABLE larder_schema RENAME COLUMN away TO pruned_cursor");
  while (!pruner.is_done()) pruner.take_turn({});
  CHECK(pruner.deleted() == 2500);
  CHECK(field.fleet().total.pruned == 2500);
  CHECK(stored_seqs(field).empty());
}

TEST_CASE("prune neither creates a database nor upgrades one") {
  const Field field;
  CHECK(failure_of([&] { run_prune({field.path() / "absent.db", "7d"}); }) == EX_NOINPUT);
  CHECK(failure_of([&] { run_prune({larder::test::schema_1_database("sqlite", field), "7d"}); }) == EX_DATAERR);
  CHECK(failure_of([&] { run_prune({field.db(), "last year"}); }) == EX_USAGE);
}

TEST_CASE("prune refuses a time that could be misread or is in the future") {
  Field field;
  send_minutes(field, "a", 1, 2);
  CHECK_THROWS_WITH(run_prune({field.db(), "12m"}), Catch::Contains("Write 12mo or 12min"));
  for (const std::string& time : {std::string("2999-01-01"), std::to_string(wall_clock_ms() + minute_ms)}) {
    CHECK_THROWS_WITH(run_prune({field.db(), time, false, true}), Catch::Contains("in the future"));
  }
  CHECK(stored_seqs(field) == "1\n2");
}

TEST_CASE("an age spares what is dated within it, and what arrived within it") {
  ON_EACH_DATABASE();
  const server::UnixMs now = wall_clock_ms();
  constexpr server::UnixMs in_2022 = 1'650'000'000'000;
  const auto send_from_2022 = [&field](server::Seq seq) { field.send("behind", {seq, Field::at(in_2022 + seq)}); };
  field.wait(now - 370 * day_ms - field.now());
  send_from_2022(1);
  send_from_2022(3);
  field.wait(10 * day_ms);
  field.send("right", {5, Field::at(field.now())});
  field.wait(360 * day_ms);
  send_from_2022(2);
  send_from_2022(4);

  for (const char* age : {"4000000000y", "1y", "12mo", "52w"}) REQUIRE(run_prune({field.db(), age}) == 0);
  CHECK(stored_seqs(field) == "2\n4\n5");

  // Neither the pruned ones nor the spared ones among them are stored again, and a new one is.
  for (const server::Seq seq : {1, 2, 3, 4, 6}) send_from_2022(seq);
  CHECK(stored_seqs(field) == "2\n4\n5\n6");
  const server::Tally total = field.fleet().total;
  CHECK(std::tie(total.pruned, total.duplicates, total.conflicts) == std::tuple(2, 4, 0));

  REQUIRE(run_prune({field.db(), "2023-01-01"}) == 0);
  CHECK(stored_seqs(field) == "5");
}

TEST_CASE("prune goes on in smaller transactions where PostgreSQL has no room for a large one") {
  Field field("postgresql");
  send_minutes(field, "a", 1, 500);
  ask(field.db(), R"(
      CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE TRIGGER fill AFTER UPDATE ON streams FOR EACH ROW WHEN (NEW.pruned > OLD.pruned + 200)
        EXECUTE FUNCTION fill())");
  prune_before_minute(field, 500);
  CHECK(stored_seqs(field) == "500");
  CHECK(field.fleet().total.pruned == 499);
}

TEST_CASE("prune keeps what follows the cursor that a consumer has named, unless it is forced") {
  ON_EACH_DATABASE();
  send_minutes(field, "a", 3, 4);
  ExportOptions options = after_cursor(field, "0");
  options.consumer = "warehouse";
  run_export(options);
  // They were written, but the consumer may have died before it read them.
  prune_before_minute(field, 9);
  CHECK(stored_seqs(field) == "3\n4");

  options.after = last_cursor(field);
  send_minutes(field, "a", 1, 2);
  run_export(options);
  CHECK_THAT(rig::read_file(options.out), Catch::Contains(R"("seq":1,)") && Catch::Contains(R"("seq":2,)"));
  prune_before_minute(field, 9);
  CHECK(stored_seqs(field) == "1\n2");
  REQUIRE(run_prune({field.db(), std::to_string(new_year), false, true}) == 0);
  CHECK(stored_seqs(field).empty());
}

TEST_CASE("export fails where readings that it selects were pruned before it had them") {
  ON_EACH_DATABASE();
  send_minutes(field, "b", 20, 20);
  ExportOptions options = after_cursor(field, last_cursor(field));
  send_minutes(field, "a", 1, 1);
  send_minutes(field, "b", 21, 21);
  prune_before_minute(field, 9);
  const auto exit_status = [](const ExportOptions& given) { return failure_of([&given] { run_export(given); }); };

  CHECK(exit_status(options) == EX_DATAERR);
  CHECK(exit_status({field.db(), "jsonl", "", false, {}, options.after, true}) == EX_DATAERR);
  CHECK(exit_status(after_cursor(field, "0")) == 0);
  options.selection = {{"b"}, "", "", ""};
  CHECK(exit_status(options) == 0);
  options.selection = {{}, "", "2025-12-29T00:10", ""};
  CHECK(exit_status(options) == 0);
  options.selection = {};
  options.skip_pruned = true;
  CHECK(exit_status(options) == 0);
  CHECK_THAT(rig::read_file(options.out), Catch::Contains(R"("seq":21,)"));
}

TEST_CASE("a backlog is pointed out though no reading before it is stored") {
  ON_EACH_DATABASE();
  send_minutes(field, "pruned", 1, 2);
  field.send("pruned", {9, Field::at(field.now())});
  prune_before_minute(field, 60);
  CHECK(field.worst().findings.at(0).text == "has yet to send 2 d of readings, or more");

  field.send("new", {5, Field::at(field.now() - 5 * hour_ms)});
  field.send("new", {6, Field::at(field.now())});
  CHECK_THAT(status_as_text(field.fleet(), 2),
             Catch::Contains("5 h+") && Catch::Contains("send 5 h of readings, or more"));
}

}  // namespace larder::cli::test
