// Prints how fast `larder receive` stores a fleet's backlog, beside two yardsticks, and its live readings in a new
// database and an old one. docs/operators/scale.md gives the method.
// Usage: receiver-measure PATH_OF_LARDER [live]
#include <larder/server/receiver.hpp>
#include <list>

#include "rig/broker.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_file.hpp"
#include "support/crowd.hpp"
#include "support/postgres.hpp"
#include "support/usage.hpp"

namespace larder::test {
namespace {

using Figures = nlohmann::ordered_json;

constexpr CrowdShape headline{500, 40};
constexpr int64_t readings_a_day = 288;
constexpr const char* insert_reading = "INSERT INTO readings VALUES (?, 'main', ?, ?, ?, 'synced', ?, ?, NULL)";

template <typename Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int64_t rate(int64_t readings, double seconds) { return std::llround(static_cast<double>(readings) / seconds); }
double tenths(double value) { return std::round(value * 10) / 10; }

void require_stored(const std::string& db, int64_t readings) {
  cli::Snapshot(db).query("SELECT count(*) FROM readings", {}, [readings](const cli::sql::Row& row) {
    if (row.integer(0) != readings) throw std::runtime_error("the database does not hold what was sent");
  });
}

// The headline's rows in the headline's order, in the largest transactions that its devices allow.
int64_t bare_insert_rate() {
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "bare.db", cli::Access::write);
  cli::sqlite::Statement insert(db, insert_reading);
  const auto insert_turn = [&](int64_t first) {
    std::vector<std::string> values;
    for (int64_t i = 0; i < headline.batch_size; ++i) values.push_back(crowd_values(first + i));
    db.execute("BEGIN");
    for (int64_t index = 0; index < headline.devices; ++index) {
      const std::string device = crowd_device(index);
      int64_t seq = first;
      for (const std::string& payload : values) {
        insert.query({device, crowd_stream, seq, crowd_ts(seq), crowd_ts(seq), payload}).next();
        ++seq;
      }
    }
    db.execute("COMMIT");
  };
  return rate(headline.readings(), seconds_for([&] {
                for (int64_t turn = 0; turn < headline.batches; ++turn) insert_turn(headline.first_seq(turn));
              }));
}

// The usual first receiver. It is spared the broker, which could only slow it.
int64_t one_by_one_rate() {
  constexpr int64_t readings = 3000;
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "single.db", cli::Access::write);
  cli::sqlite::Statement insert(db, insert_reading);
  cli::sqlite::Statement look_up(
      db, "SELECT 1 FROM readings WHERE device = ? AND lane = 'main' AND stream = ? AND seq = ?");
  const auto receive = [&](const std::string& device, const std::string& message) {
    const auto record = nlohmann::json::parse(message);
    const int64_t seq = record.at("seq");
    const int64_t ts = record.at("ts");
    db.execute("BEGIN IMMEDIATE");
    const bool known = look_up.query({device, crowd_stream, seq}).next();
    if (!known) insert.query({device, crowd_stream, seq, ts, ts, record.at("values").dump()}).next();
    db.execute("COMMIT");
  };
  return rate(readings, seconds_for([&] {
                for (int64_t i = 0; i < readings; ++i) {
                  const int64_t seq = 1 + i / headline.devices;
                  receive(crowd_device(i % headline.devices),
                          fmt::format(R"({{"seq":{},"ts":{},"values":{}}})", seq, crowd_ts(seq), crowd_values(seq)));
                }
              }));
}

// From the crowd's first connection to its last receipt. An empty `url` stands for a new SQLite file.
Figures drain(const std::string& program, const CrowdShape& shape, const std::string& url = "", int members = 1) {
  const Scratch folder;
  const std::string db = url.empty() ? (folder.path() / "larder.db").string() : url;
  rig::Broker broker(folder.path(), "max_inflight_messages 128\nmax_queued_messages 5000");
  broker.start();
  std::vector<std::string> command{program, "receive", "--broker", broker.url(), "--db", db};
  if (members > 1) command.insert(command.end(), {"--group", "measure"});
  std::list<rig::Child> receivers;
  for (int i = 0; i < members; ++i) {
    receivers.emplace_back(folder.path(), fmt::format("receiver-{}", i), command).await_log("subscribed to");
  }

  Crowd crowd(broker.port(), shape);
  const double seconds = seconds_for([&crowd] { crowd.run(); });
  if (crowd.wrong_throughs() != 0) throw std::runtime_error("a receipt's `through` was wrong");
  require_stored(db, shape.readings() + shape.devices * shape.stored_before);
  const pid_t first = receivers.front().pid();
  return {{"readings", shape.readings()},
          {"seconds", tenths(seconds)},
          {"readings_per_s", rate(shape.readings(), seconds)},
          {"receiver_cpu_s", tenths(processor_seconds(first))},
          {"receiver_mib", tenths(peak_memory_mib(first))},
          {"resent", crowd.resent()}};
}

// Day by day through the receiver's own logic, so that the devices' rows are mixed on disk as they would be.
void store_history(const std::string& db, const CrowdShape& shape) {
  const auto store = cli::open_store(db, cli::Access::write);
  for (int64_t last = readings_a_day; last <= shape.stored_before; last += readings_a_day) {
    const std::string batch = crowd_batch(last - readings_a_day + 1, last, last);
    std::vector<server::Message> messages;
    for (int64_t device = 0; device < shape.devices; ++device) messages.push_back({crowd_topic(device), batch});
    const server::Outcome outcome = server::Receiver(*store).handle(messages, crowd_ts(last));
    if (outcome.store_error) throw std::runtime_error(*outcome.store_error);
  }
}

// One reading a message, into an empty database and into one that is given a year for each device first.
Figures live_at_two_ages(const std::string& program, const std::string& new_db, const std::string& aged_db) {
  CrowdShape shape{100, 500, 1};
  shape.live = true;
  const Figures when_new = drain(program, shape, new_db);
  shape.stored_before = 365 * readings_a_day;
  store_history(aged_db, shape);
  // A real year leaves time to vacuum and write out the history, so that is no part of the measurement.
  if (cli::is_postgres_url(aged_db)) {
    for (const char* sql : {"VACUUM ANALYZE", "CHECKPOINT"}) Postgres::ask(aged_db, sql);
  }
  ::sync();
  const Figures when_aged = drain(program, shape, aged_db);
  const double share = when_aged["readings_per_s"].get<double>() / when_new["readings_per_s"].get<double>();
  return {{"new", when_new}, {"aged", when_aged}, {"aged_percent", std::lround(100 * share)}};
}

Figures measure_live(const std::string& program) {
  const Scratch folder;
  const Figures sqlite = live_at_two_ages(program, folder.path() / "new.db", folder.path() / "aged.db");
  Postgres server("");
  return {{"live_new_per_s", sqlite["new"]["readings_per_s"]},
          {"live_aged_per_s", sqlite["aged"]["readings_per_s"]},
          {"live",
           {{"sqlite", sqlite}, {"postgresql", live_at_two_ages(program, server.new_schema(), server.new_schema())}}}};
}

Figures measure_backlogs(const std::string& program) {
  Figures sqlite{{"500", drain(program, headline)}};
  Figures figures{{"readings_per_s", sqlite["500"]["readings_per_s"]},
                  {"bare_insert_per_s", bare_insert_rate()},
                  {"one_by_one_per_s", one_by_one_rate()}};
  Postgres server("");
  Figures postgres{{"500", drain(program, {500, 20}, server.new_schema())},
                   {"500_group_of_3", drain(program, {500, 20}, server.new_schema(), 3)}};
  for (const CrowdShape& shape : {CrowdShape{5000, 2}, CrowdShape{50'000, 1}}) {
    sqlite[std::to_string(shape.devices)] = drain(program, shape);
    postgres[std::to_string(shape.devices)] = drain(program, shape, server.new_schema());
  }
  figures["sqlite"] = sqlite;
  figures["postgresql"] = postgres;
  return figures;
}

}  // namespace
}  // namespace larder::test

int main(int argc, char** argv) try {
  const bool only_live = argc == 3 && std::string_view(argv[2]) == "live";
  if (argc != 2 && !only_live) throw std::invalid_argument("Usage: receiver-measure PATH_OF_LARDER [live]");
  const std::string program = std::filesystem::absolute(argv[1]);
  auto figures = only_live ? larder::test::Figures::object() : larder::test::measure_backlogs(program);
  figures.update(larder::test::measure_live(program));
  std::cout << figures.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
