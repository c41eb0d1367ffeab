// What a consumer can learn by cursors alone: losses, refusals, and the times that corrections replace.
#include <fmt/ranges.h>

#include <random>

#include "bench.hpp"
#include "copy/copy.hpp"
#include "store/changes.hpp"

namespace larder::server::test {
namespace {

// It upserts as the manual says, and keeps readings by their time, as InfluxDB does.
class TimeKeyedConsumer {
 public:
  explicit TimeKeyedConsumer(const std::string& db) : changes_(db) {}

  // Returns how many changes there were.
  size_t catch_up() {
    size_t count = 0;
    for (std::vector<cli::Change> page; !(page = changes_.after(cursor_)).empty(); count += page.size()) {
      for (const cli::Change& change : page) take(change);
    }
    return count;
  }

  // As after a crash between its work and its record of the cursor.
  void catch_up_and_forget() {
    const cli::Cursor before = cursor_;
    catch_up();
    cursor_ = before;
  }

  [[nodiscard]] std::string missing(std::string_view kind) const {
    std::set<std::tuple<std::string, Seq, Seq, std::string, std::int64_t>> rows;
    for (const auto& [key, row] : missing_) {
      if (row.kind == kind && row.count != 0)
        rows.emplace(key.first, row.seqs.first, row.seqs.last, row.reason, row.count);
    }
    return as_rows(rows);
  }

  [[nodiscard]] std::string readings() const { return as_rows(points_); }

 private:
  template <typename Rows>
  static std::string as_rows(const Rows& rows) {
    std::string text;
    for (const auto& row : rows) text += fmt::format("{}{}", text.empty() ? "" : "\n", fmt::join(row, "|"));
    return text;
  }

  void take(const cli::Change& change) {
    REQUIRE(change.cursor > cursor_);
    cursor_ = change.cursor;
    if (change.missing) {
      missing_[{change.key.stream, change.missing->id}] = *change.missing;
      return;
    }
    for (const UnixMs ts : change.replaced_ts) points_.erase({change.key.stream, change.reading.seq, ts});
    points_.emplace(change.key.stream, change.reading.seq, change.reading.ts);
  }

  cli::Changes changes_;
  cli::Cursor cursor_ = 0;
  std::map<std::pair<std::string, std::string>, cli::Missing> missing_;
  std::set<std::tuple<std::string, Seq, UnixMs>> points_;
};

void require_in_step(TimeKeyedConsumer& consumer, const std::string& db) {
  consumer.catch_up();
  REQUIRE(consumer.missing("loss") ==
          ask(db, "SELECT stream, first_seq, last_seq, reason, last_seq - first_seq + 1 FROM losses ORDER BY 1, 2"));
  REQUIRE(consumer.readings() == ask(db, "SELECT stream, seq, ts FROM readings ORDER BY 1, 2"));
}

std::string replaced_times(const Bench& bench) { return ask(bench.db(), "SELECT replaced_ts FROM readings_by_cursor"); }

}  // namespace

TEST_CASE("a consumer that looks now and then has the database's losses and times, whatever splits, joins or moves") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const unsigned seed = GENERATE(1U, 2U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto draw = [&random](unsigned count) { return static_cast<Seq>(random() % count); };
  TimeKeyedConsumer consumer(bench.db());
  for (int step = 0; step < 150; ++step) {
    // The second stream abandons the first one's gaps, and the first may come back.
    const std::string stream = step / 25 % 2 == 0 ? "aa" : "bb";
    bench.now += minute_ms;
    const Seq first = 1 + draw(40);
    const std::string time = synced_at(noon - draw(4) * hour_ms) + R"(,"time":"revised")";
    Draft draft = draw(2) == 0 ? losing(first, first + draw(5), draw(2) == 0 ? "evicted" : "torn")
                               : Draft{first, first, {record(first, "{}", time)}};
    bench.send(draft.on(stream).with_head(45));
    if (draw(8) == 0) consumer.catch_up_and_forget();
    if (draw(15) == 0) require_in_step(consumer, bench.db());
  }
  require_in_step(consumer, bench.db());
  TimeKeyedConsumer newcomer(bench.db());
  require_in_step(newcomer, bench.db());
}

TEST_CASE("a late reading splits a loss on the feed, and the last one takes it back") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const auto feed = [&bench] {
    return ask(bench.db(), "SELECT id, first_seq, last_seq, count FROM missing_by_cursor ORDER BY first_seq");
  };
  bench.send(losing(1, 2, "evicted"));
  bench.now += hour_ms;
  bench.send(losing(3, 3, "evicted"));
  CHECK(feed() == "loss/1|1|3|3");
  CHECK(ask(bench.db(), "SELECT reported_at FROM missing_by_cursor") == std::to_string(noon));
  bench.send(readings(2, 2));
  CHECK(feed() == "loss/1|1|1|1\nloss/3|3|3|1");
  bench.send(readings(1, 1));
  CHECK(feed() == "loss/1|1|0|0\nloss/3|3|3|1");
}

TEST_CASE("a refusal gets a cursor when its count rises, and not when it is repeated") {
  Bench bench(GENERATE("sqlite", "postgres"));
  TimeKeyedConsumer consumer(bench.db());
  const auto changes_after = [&](const Refusal& refusal) {
    Transaction transaction(bench.store());
    bench.store().put_refusal(Draft().key, refusal);
    transaction.commit();
    return consumer.catch_up();
  };
  CHECK(changes_after({7, "full", 7, 10, noon}) == 1);
  CHECK(changes_after({7, "full", 7, 10, noon + 1}) == 0);
  CHECK(changes_after({7, "full", 9, 240, noon + 2}) == 1);
  CHECK(changes_after({7, "full", 7, 10, noon + 3}) == 0);
  CHECK(changes_after({7, "full", 7, 5, noon + 4, 1}) == 1);
  CHECK(consumer.missing("refusal") == "aa|7|7|full|5\naa|7|9|full|240");
}

TEST_CASE("a row lists each time that it has had once, whoever corrects it, and at most about 100") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send_one("{}", synced_at(noon));
  CHECK(replaced_times(bench).empty());
  ask(bench.db(), "UPDATE readings SET ts = 5");
  const auto redate = [&bench](UnixMs first, UnixMs last) {
    Transaction transaction(bench.store());
    for (UnixMs ts = first; ts <= last; ++ts) {
      bench.store().update_time(Draft().key, {1, ts, TimeQuality::synced, noon, ""});
      bench.store().find_reading(Draft().key, 1);  // or PostgreSQL's store would send only the last
    }
    transaction.commit();
  };
  for (const UnixMs ts : {55, 5, 55, 6}) redate(ts, ts);
  CHECK(replaced_times(bench) == fmt::format("[{},5,55]", noon));
  redate(noon + 1, noon + 200);
  const std::vector<UnixMs> times = nlohmann::json::parse(replaced_times(bench));
  CHECK((times.size() >= 100 && times.size() < 110));
  CHECK(times.back() == noon + 199);
}

TEST_CASE("a page of changes is read in the order of two indexes, and so costs no more in an old database") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const bool is_postgres = cli::is_postgres_url(bench.db());
  std::string plan;
  cli::LastingReader(bench.db())
      .query((is_postgres ? "EXPLAIN " : "EXPLAIN QUERY PLAN ") + cli::changes_sql(cli::schema_version, is_postgres),
             {std::int64_t{0}, std::int64_t{10}},
             [&](const cli::sql::Row& row) { plan += row.text(is_postgres ? 0 : 3) + '\n'; });
  CHECK_THAT(plan, Catch::Contains("merge", Catch::CaseSensitive::No) && !Catch::Contains("Sort  (") &&
                       !Catch::Contains("TEMP B-TREE"));
}

TEST_CASE("the losses of schema 2 get cursors after its readings', by an upgrade or by a copy") {
  const Scratch folder;
  const std::string kind = GENERATE("sqlite", "postgres");
  std::string db = larder::test::old_database(2, kind, folder);
  // A clock that was once ahead leaves cursors that the clock alone would not pass.
  ask(db, "UPDATE larder_schema SET pruned_cursor = 4000000000000000");
  if (GENERATE(false, true)) {
    const std::string target = kind == "sqlite" ? Postgres::shared().new_schema() : (folder.path() / "new.db").string();
    ask(db, "UPDATE listening SET until_at = 12345");
    cli::run_copy({db, target});
    db = target;
  }
  const auto store = cli::open_store(db, cli::Access::write);
  TimeKeyedConsumer consumer(db);
  require_in_step(consumer, db);
  CHECK_FALSE(consumer.missing("loss").empty());
  REQUIRE(Receiver(*store).handle({readings(1, 1).on("new").message()}, noon).committed);
  require_in_step(consumer, db);
}

}  // namespace larder::server::test
