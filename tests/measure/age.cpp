// Prints how long each command takes on a database of 1 and of 10 million readings. docs/operators/age.md gives the
// method.
// Usage: age-measure PATH_OF_LARDER
#include "export/times.hpp"
#include "measure/figures.hpp"
#include "rig/broker.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"
#include "support/databases.hpp"

namespace larder::test {
namespace {

using Command = std::vector<std::string>;

constexpr int64_t readings_each = 2000;  // about a week
constexpr int64_t step_ms = 300'000;

// Tables of the devices, and of one device's readings, the newest at `end`. Each payload has 70 bytes.
std::string fleet_tables(int64_t devices, int64_t end) {
  return fmt::format(R"sql(
CREATE TEMP TABLE fleet AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {0})
  SELECT 'soil-' || (10000 + i) AS device, 'main' AS lane, '{1}' AS stream FROM n;
CREATE TEMP TABLE week AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {2})
  SELECT i AS seq, {3} - ({2} - i) * CAST({4} AS BIGINT) AS ts,
         '{{"temp_c":' || (10 + i % 30) || '.5,"vwc":0.' || (200 + i % 99) || ',"ec_us_cm":' || (2700 + i % 97) ||
         ',"battery_mv":' || (3100 + i % 800) || ',"n":' || (1000 + i) || '}}' AS payload FROM n;
)sql",
                     devices, crowd_stream, readings_each, end, step_ms);
}

// As the first release would have left it. PostgreSQL keeps rows in the order of arrival, and SQLite in that of the
// key.
void fill_schema_1(const std::string& db, int64_t devices, int64_t end) {
  const bool is_postgres = cli::is_postgres_url(db);
  ask(db, fleet_tables(devices, end) +

              fmt::format(R"sql(
INSERT INTO readings SELECT device, lane, stream, seq, ts, 'synced', ts + 100, payload FROM {4};
INSERT INTO streams SELECT *, {0}, {0}, 1, {1}, 0, 0, 0 FROM fleet;
INSERT INTO spans SELECT *, {2}, {0} + 1, '' FROM fleet;
INSERT INTO devices SELECT device, {1}, '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM fleet;
INSERT INTO lanes SELECT *, {0}, {1}, 'synced', {1}, {1}, stream, '{3}', 0, 0, 0, 0 FROM fleet;
)sql",
                          readings_each, end, server::max_seq + 1, step_ms,
                          is_postgres ? "week CROSS JOIN fleet ORDER BY seq" : "fleet CROSS JOIN week"));
}

// An upgrade leaves SQLite's rows in the order of their devices, which would flatter a scan of one. A receiver stores
// them as they come: one from each device in turn. Returns the bytes that each then takes.
double store_again_in_turns(const std::string& db, int64_t devices, int64_t end) {
  ask(db, fleet_tables(devices, end) + fmt::format(R"sql(
PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000;
DELETE FROM larder_readings; VACUUM;
INSERT INTO larder_readings SELECT {} + seq * {} + stream_id, stream_id, seq, ts, 1, ts + 100, payload, NULL, NULL,
  150, (CAST(3 AS BIGINT) << 42) + seq * 300000, NULL, NULL
  FROM week CROSS JOIN larder_stream_ids NOT INDEXED WHERE device LIKE 'soil-%';
UPDATE larder_counters SET cursor = (SELECT max(cursor) FROM larder_readings);
PRAGMA journal_mode = WAL;
)sql",
                                                   cli::cursor_floor(), devices));
  return tenths(static_cast<double>(std::filesystem::file_size(db)) / static_cast<double>(devices * readings_each));
}

// The middle one of five runs.
int64_t median_ms(const std::function<void()>& work) {
  std::array<double, 5> seconds{};
  for (double& run : seconds) run = seconds_for(work);
  std::sort(seconds.begin(), seconds.end());
  return std::lround(1000 * seconds[2]);
}

class AgedDatabase {
 public:
  AgedDatabase(std::string program, const std::string& kind, int64_t devices, Postgres& server)
      : program_(std::move(program)), db_(schema_1_database(kind, folder_, &server)), devices_(devices) {
    fill_schema_1(db_, devices, end_);
  }

  Figures measure() {
    Figures figures{{"upgrade_s", tenths(seconds_for([this] { cli::open_store(db_, cli::Access::write); }))}};
    if (cli::is_postgres_url(db_)) {
      for (const char* sql : {"VACUUM ANALYZE", "CHECKPOINT"}) ask(db_, sql);
    } else {
      figures["bytes_a_reading"] = store_again_in_turns(db_, devices_, end_);
    }
    ::sync();
    figures["last_hour_of_device_ms"] = last_hour("AND device = 'soil-10077'", {"--device", "soil-10077"}, 12);
    figures["last_hour_of_fleet_ms"] = last_hour("", {}, 12 * devices_);
    figures["status_ms"] = median_ms([this] { run({"status"}); });
    figures["export_all_s"] = tenths(seconds_for([this] {
      run({"export", "--format", "jsonl", "--out", "/dev/null"});
    }));
    figures["export_after_0_s"] = tenths(seconds_for([this] {
      run({"export", "--format", "jsonl", "--out", "/dev/null", "--after", "0"});
    }));
    figures.update(beside_a_receiver());
    return figures;
  }

 private:
  [[nodiscard]] Command command(const Command& words) const {
    Command whole{program_};
    whole.insert(whole.end(), words.begin(), words.end());
    whole.insert(whole.end(), {"--db", db_});
    return whole;
  }

  // Child::wait() gives up sooner, and looks less often.
  static void await_success(rig::Child& child) {
    while (child.running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (child.wait() != 0) child.fail("failed");
  }

  void run(const Command& words) {
    rig::Child child(folder_.path(), "command", command(words));
    await_success(child);
  }

  Figures last_hour(std::string_view condition, const Command& options, int64_t rows) {
    const int64_t from = end_ - 12 * step_ms + 1;
    const auto query = [&] {
      int64_t found = 0;
      cli::Snapshot(db_).query(fmt::format("SELECT * FROM readings WHERE ts >= {} {}", from, condition), {},
                               [&found](const cli::sql::Row&) { ++found; });
      if (found != rows) throw std::runtime_error("the last hour has other rows than it was given");
    };
    Figures figures{{"query", median_ms(query)}};
    for (const char* format : {"jsonl", "csv"}) {
      Command words{"export", "--from", std::to_string(from), "--format", format, "--out", "/dev/null"};
      words.insert(words.end(), options.begin(), options.end());
      figures[format] = median_ms([&] { run(words); });
    }
    return figures;
  }

  // Prunes the oldest day, and then kills the receiver and starts it again.
  Figures beside_a_receiver() {
    constexpr int64_t a_day = 288;
    rig::Broker broker(folder_.path(), "");
    broker.start();
    const Command receive = command({"receive", "--broker", broker.url()});
    std::optional<rig::Child> receiver(std::in_place, folder_.path(), "receiver", receive);
    receiver->await_log("subscribed to");
    Figures receipts;
    const double prune_s = seconds_for([&] {
      rig::Child prune(folder_.path(), "prune",
                       command({"prune", "--before", std::to_string(end_ - (readings_each - a_day) * step_ms + 1)}));
      receipts = receipt_delays(broker.port(), [&prune] { return prune.running(); });
      await_success(prune);
    });
    const std::string pruned = ask(db_, "SELECT sum(pruned) FROM lanes WHERE device LIKE 'soil-%'");
    if (std::stoll(pruned) != a_day * devices_) throw std::runtime_error("prune deleted " + pruned);
    receiver->kill();
    const double restart_s =
        seconds_for([&] { receiver.emplace(folder_.path(), "receiver", receive).await_log("subscribed to"); });
    return {{"prune_a_day_s", tenths(prune_s)},
            {"receipts_meanwhile", receipts},
            {"restart_ms", std::lround(1000 * restart_s)}};
  }

  Scratch folder_;
  std::string program_;
  std::string db_;
  int64_t devices_;
  int64_t end_ = cli::wall_clock_ms();
};

}  // namespace
}  // namespace larder::test

int main(int argc, char** argv) try {
  namespace test = larder::test;
  if (argc != 2) throw std::invalid_argument("Usage: age-measure PATH_OF_LARDER");
  test::Figures figures;
  for (const int64_t devices : {500, 5000}) {
    for (const char* kind : {"sqlite", "postgresql"}) {
      test::Postgres server("");
      test::AgedDatabase db(std::filesystem::absolute(argv[1]), kind, devices, server);
      figures[kind][std::to_string(devices * test::readings_each)] = db.measure();
    }
  }
  std::cout << figures.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
