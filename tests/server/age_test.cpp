// A receiver does the same work at any age of its database. The work is counted, not timed: the steps of SQLite's
// virtual machine, and the rows and index entries that PostgreSQL reads.
#include "bench.hpp"
#include "feeds/newest_readings.hpp"
#include "metrics/fleet_metrics.hpp"
#include "sqlite_steps.hpp"

namespace larder::server::test {
namespace {

// Of each kind, for each device. One scan of any of them costs far more than the margin below.
constexpr Seq rows_of_history = 2000;
constexpr Seq first_live_seq = 2 * rows_of_history + 3;
constexpr std::int64_t work_margin = rows_of_history / 4;

// Readings, losses, conflicts and rejections in the stream `aa`, below first_live_seq; and earlier streams.
// The conflicts are all those of one device that is stuck on a seq, which makes their index look useless.
void add_history(const std::string& db) {
  const std::string numbers = fmt::format(
      "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {})", rows_of_history);
  const char* streams = "(SELECT 'a' AS device, 'main' AS lane, 'aa' AS stream UNION SELECT 'b', 'main', 'aa') s";
  const char* conflicts =
      "conflicts (device, lane, stream, seq, ts, received_at, payload, time_quality) "
      "SELECT 'a', lane, stream, 2, 1, 1, '{}', 'synced'";
  const char* readings =
      "readings (device, lane, stream, seq, ts, time_quality, received_at, payload) "
      "SELECT device, lane, stream, 2 * n, 1, 'synced', 1, '{}'";
  ask(db, "DELETE FROM conflicts");
  for (const char* insert : {
           readings,
           "spans SELECT device, lane, stream, 2 * n + 1, 2 * n + 1, 'torn', 1",
           "rejections SELECT device, lane, stream, 2 * n + 1, 1, 'problem', 'record'",
           conflicts,
           "streams SELECT device, lane, '0' || n, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0",
       }) {
    ask(db, fmt::format("{} INSERT INTO {} FROM {} CROSS JOIN numbers", numbers, insert, streams));
  }
}

// Everything in `larder receive` that uses the database.
class WholeReceiver {
 public:
  explicit WholeReceiver(const std::string& db)
      : db_(db), store_(cli::open_store(db, cli::Access::write)), newest_(db) {}

  // The seqs that add_history() uses are settled, and in no span.
  void start() {
    send(readings(1, 1));
    ask(db_, fmt::format("UPDATE streams SET head = {0}, through = {0}; UPDATE spans SET first_seq = {0} + 1",
                         first_live_seq - 1));
  }

  // Runs every statement of the store, the `latest` feed and the metrics.
  void work() {
    const Seq seq = next_seq_;
    next_seq_ += 6;
    const std::string other_stream = fmt::format("other-{}", seq);
    const Draft conflict{1, 1, {record(1, R"({"other":1})")}};
    for (const Draft& draft : {
             Draft{seq + 5, seq + 5, {record(seq + 5, R"({"kind":7,"base64":""})", R"("ts":null)")}},
             Draft{seq + 5, seq + 5, {record(seq + 5, R"({"kind":7,"base64":""})")}},
             Draft{seq, seq + 2, {record(seq), record(seq + 1, "0")}, {loss(seq + 2, seq + 2, "torn")}},
             conflict,
         }) {
      send(draft);
    }
    REQUIRE(newest_.of({"a", "b"}, {}).readings.size() == 2);
    REQUIRE(newest_.subjects_after("").size() == 2);
    REQUIRE_THAT(cli::FleetMetrics(db_).text(), Catch::Contains(R"({state="pending"} 4)"));

    // Another stream takes the lane, and the first gets it back.
    send(readings(1, 1).on(other_stream));
    send(readings(seq + 3, seq + 3));
    now_ += comeback_ms;
    send(readings(seq + 4, seq + 4));
  }

 private:
  void send(Draft draft) {
    std::vector<Message> messages;
    for (const char* device : {"a", "b"}) {
      draft.key.device = device;
      messages.push_back(draft.message());
    }
    ++now_;
    REQUIRE(Receiver(*store_).handle(messages, now_, now_).batches_committed == 2);
  }

  std::string db_;
  std::unique_ptr<Store> store_;
  cli::NewestReadings newest_;
  UnixMs now_ = noon;
  Seq next_seq_ = first_live_seq;
};

// A server adds a connection's counts to these when the connection ends.
std::int64_t rows_read_by_postgres(const std::string& url) {
  REQUIRE(rig::eventually([&url] {
    return ask(url, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") == "1";
  }));
  return std::stoll(
      ask(url,
          "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = current_schema) + "
          "(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = current_schema)"));
}

// A receiver that starts on a small database, and is still running when that has its history, or has none. `analyzed`
// says when the planner's statistics were gathered.
std::int64_t work_of_a_receiver(const std::string& kind, const std::string& analyzed, bool aged) {
  const Scratch folder;
  std::string db = kind == "sqlite" ? (folder.path() / "a.db").string() : Postgres::shared().new_schema();
  if (kind == "postgres, generic plans") db += "%20-cplan_cache_mode%3Dforce_generic_plan";
  const auto analyze_if = [&](const char* moment) {
    const char* tables = kind == "sqlite" ? "" : "readings, spans, streams, conflicts, rejections, lanes, devices";
    if (analyzed == moment) ask(db, fmt::format("ANALYZE {}", tables));
  };
  std::int64_t steps = 0;
  {
    const SqliteSteps watch([&steps] { ++steps; });
    WholeReceiver receiver(db);
    analyze_if("empty");
    receiver.start();
    // At a statement's sixth run, PostgreSQL may settle on a generic plan: one for any parameters.
    for (int round = 0; round < 6; ++round) {
      receiver.work();
      if (round == 0) analyze_if("young");
    }
    if (aged) add_history(db);
    analyze_if("old");
    steps = 0;
    receiver.work();
  }
  return kind == "sqlite" ? steps : rows_read_by_postgres(db);
}

}  // namespace

TEST_CASE("a receiver's work does not grow with the database's history") {
  const std::string kind = GENERATE("sqlite", "postgres", "postgres, generic plans");
  const std::string analyzed = GENERATE("never", "empty", "young", "old");
  CAPTURE(kind, analyzed);
  const std::int64_t when_new = work_of_a_receiver(kind, analyzed, false);
  REQUIRE(when_new > 100);
  CHECK(work_of_a_receiver(kind, analyzed, true) < when_new + work_margin);
}

TEST_CASE("an upgrade keeps every reading, and its work grows no faster than their number") {
  const std::string kind = GENERATE("sqlite", "postgres");
  const auto work_of_upgrade = [&kind](Seq more_readings) {
    const Scratch folder;
    const std::string db = larder::test::schema_1_database(kind, folder);
    ask(db, fmt::format("WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {}) "
                        "INSERT INTO readings SELECT 'probe', 'main', 'aa', 9 + n, 1, 'synced', 1, '{{}}' FROM numbers",
                        more_readings));
    const std::string summary = "SELECT count(*), sum(seq), sum(ts), sum(length(payload || time_quality)) FROM ";
    const std::string before = ask(db, summary + "readings");
    std::int64_t steps = 0;
    {
      const SqliteSteps watch([&steps] { ++steps; });
      cli::open_store(db, cli::Access::write);
    }
    CHECK(ask(db, summary + "readings_by_cursor") == before);
    return kind == "sqlite" ? steps : rows_read_by_postgres(db);
  };
  // SQLite moves 20,000 at a time.
  CHECK(work_of_upgrade(65'000) < work_of_upgrade(13'000) * 11 / 2);
}

}  // namespace larder::server::test
