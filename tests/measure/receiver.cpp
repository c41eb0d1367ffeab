// Prints how fast `larder receive` stores a fleet's backlog, beside two yardsticks, and its live readings in a new
// database and an old one. docs/operators/scale.md gives the method.
// Usage: receiver-measure PATH_OF_LARDER [backlogs | live | flood | heavy | children]
#include <future>
#include <larder/server/receiver.hpp>
#include <list>

#include "measure/figures.hpp"
#include "measure/gateways.hpp"
#include "measure/heavy.hpp"
#include "rig/broker.hpp"
#include "store/postgres_array.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_file.hpp"
#include "support/crowd.hpp"
#include "support/postgres.hpp"
#include "support/usage.hpp"

namespace larder::test {
namespace {

constexpr CrowdShape headline{500, 40};
constexpr int64_t readings_a_day = 288;
// Straight into the table behind the view, whose triggers would slow a yardstick.
constexpr const char* insert_reading =
    "INSERT INTO larder_readings VALUES (NULL, ?, ?, ?, 1, ?, ?, NULL, NULL, NULL, NULL, NULL, NULL)";

int64_t rate(int64_t readings, double seconds) { return std::llround(static_cast<double>(readings) / seconds); }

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
    values.reserve(headline.batch_size);
    for (int64_t i = 0; i < headline.batch_size; ++i) values.push_back(crowd_values(first + i));
    db.execute("BEGIN");
    for (int64_t index = 0; index < headline.devices; ++index) {
      int64_t seq = first;
      for (const std::string& payload : values) {
        insert.query({index, seq, crowd_ts(seq), crowd_ts(seq), payload}).next();
        ++seq;
      }
    }
    db.execute("COMMIT");
  };
  return rate(headline.readings(), seconds_for([&] {
                for (int64_t turn = 0; turn < headline.batches; ++turn) insert_turn(headline.first_seq(turn));
              }));
}

// The same on PostgreSQL, with one statement for each transaction.
int64_t bare_postgres_rate(const std::string& url, const CrowdShape& shape) {
  const auto session = cli::open_session(url, cli::Access::write);
  const auto insert_turn = [&](int64_t first) {
    cli::PostgresArray devices, seqs, times, payloads;
    for (int64_t row = 0; row < shape.devices * shape.batch_size; ++row) {
      const int64_t seq = first + row % shape.batch_size;
      devices.add(crowd_device(row / shape.batch_size));
      seqs.add(seq);
      times.add(crowd_ts(seq));
      payloads.add(crowd_values(seq));
    }
    session->begin_writing();
    session->run(
        "INSERT INTO readings SELECT device, 'main', ?1, seq, ts, 'synced', ts, payload, NULL, "
        "nextval('larder_cursor') "
        "FROM unnest(?2::text[], ?3::bigint[], ?4::bigint[], ?5::text[]) given (device, seq, ts, payload)",
        {crowd_stream, devices.text(), seqs.text(), times.text(), payloads.text()});
    session->commit();
  };
  return rate(shape.readings(), seconds_for([&] {
                for (int64_t turn = 0; turn < shape.batches; ++turn) insert_turn(shape.first_seq(turn));
              }));
}

// The usual first receiver. It is spared the broker, which could only slow it.
int64_t one_by_one_rate() {
  constexpr int64_t readings = 3000;
  const Scratch folder;
  cli::sqlite::Connection db = cli::open_sqlite_file(folder.path() / "single.db", cli::Access::write);
  cli::sqlite::Statement insert(db, insert_reading);
  cli::sqlite::Statement look_up(db, "SELECT 1 FROM larder_readings WHERE stream_id = ? AND seq = ?");
  const auto receive = [&](int64_t device, const std::string& message) {
    const auto record = nlohmann::json::parse(message);
    const int64_t seq = record.at("seq");
    const int64_t ts = record.at("ts");
    db.execute("BEGIN IMMEDIATE");
    const bool known = look_up.query({device, seq}).next();
    if (!known) insert.query({device, seq, ts, ts, record.at("values").dump()}).next();
    db.execute("COMMIT");
  };
  return rate(readings, seconds_for([&] {
                for (int64_t i = 0; i < readings; ++i) {
                  const int64_t seq = 1 + i / headline.devices;
                  receive(i % headline.devices,
                          fmt::format(R"({{"seq":{},"ts":{},"values":{}}})", seq, crowd_ts(seq), crowd_values(seq)));
                }
              }));
}

constexpr const char* broker_settings = "max_inflight_messages 128\nmax_queued_messages 5000";

// A quiet device's receipts, while another sends new batches for 10 s as fast as the broker takes them.
Figures beside_a_flood(const std::string& program, const std::string& db) {
  const Scratch folder;
  rig::Broker broker(folder.path(), broker_settings);
  broker.start();
  rig::Child receiver(folder.path(), "receiver", {program, "receive", "--broker", broker.url(), "--db", db});
  receiver.await_log("subscribed to");
  std::future<int64_t> flood = std::async(std::launch::async, [port = broker.port()] {
    cli::MqttConnection device({{"127.0.0.1", port}, "flood", false, {}});
    device.connect();
    std::deque<int> unacknowledged;
    int64_t last = 0;
    for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
         std::chrono::steady_clock::now() < end;) {
      device.poll(std::chrono::milliseconds(1));
      while (!unacknowledged.empty() && !device.awaits_ack(unacknowledged.front())) unacknowledged.pop_front();
      while (device.state() == cli::MqttConnection::State::ready && unacknowledged.size() < 20) {
        last += headline.batch_size;
        unacknowledged.push_back(
            device.publish_for_ack({crowd_topic(0), crowd_batch(last - headline.batch_size + 1, last, last)}));
      }
    }
    return last / headline.batch_size;
  });
  Figures figures = receipt_delays(
      broker.port(), [&flood] { return flood.wait_for(std::chrono::seconds(0)) != std::future_status::ready; });
  figures["flood_batches"] = flood.get();
  return figures;
}

Figures measure_floods(const std::string& program) {
  Postgres server("");
  return {{"flood",
           {{"sqlite", beside_a_flood(program, "flooded.db")},
            {"postgresql", beside_a_flood(program, server.new_schema())}}}};
}

// From the crowd's first connection to its last receipt. An empty `url` stands for a new SQLite file.
Figures drain(const std::string& program, const CrowdShape& shape, const std::string& url = "", int members = 1) {
  const Scratch folder;
  const std::string db = url.empty() ? (folder.path() / "larder.db").string() : url;
  rig::Broker broker(folder.path(), broker_settings);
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
  Figures figures{{"readings", shape.readings()},
                  {"seconds", tenths(seconds)},
                  {"readings_per_s", rate(shape.readings(), seconds)},
                  {"receiver_cpu_s", tenths(processor_seconds(first))},
                  {"receiver_mib", tenths(peak_memory_mib(first))},
                  {"resent", crowd.resent()}};
  if (!shape.child_key.empty())
    figures["children_lag_s"] = tenths(seconds_for([&db] { await_children_summed_up(db); }));
  return figures;
}

// Day by day through the receiver's own logic, so that the devices' rows are mixed on disk as they would be.
void store_history(const std::string& db, const CrowdShape& shape) {
  const auto store = cli::open_store(db, cli::Access::write);
  for (int64_t last = readings_a_day; last <= shape.stored_before; last += readings_a_day) {
    const std::string batch = crowd_batch(last - readings_a_day + 1, last, last, 2);
    std::vector<server::Message> messages;
    messages.reserve(static_cast<size_t>(shape.devices));
    for (int64_t device = 0; device < shape.devices; ++device) messages.push_back({crowd_topic(device), batch});
    const server::Outcome outcome = server::Receiver(*store).handle(messages, crowd_ts(last));
    if (outcome.store_error) throw std::runtime_error(*outcome.store_error);
  }
}

// One reading a message, into an empty database and into one that is given a year for each device first.
Figures live_at_two_ages(const std::string& program, const std::function<std::string()>& new_db) {
  const std::string aged_db = new_db();
  CrowdShape shape{100, 500, 1};
  shape.live = true;
  const Figures when_new = drain(program, shape, new_db());
  CrowdShape twice = shape;
  twice.is_proven_late = true;
  const Figures written_twice = drain(program, twice, new_db());
  shape.stored_before = 365 * readings_a_day;
  store_history(aged_db, shape);
  // A real year leaves time to vacuum and write out the history, so that is no part of the measurement.
  if (cli::is_postgres_url(aged_db)) {
    for (const char* sql : {"VACUUM ANALYZE", "CHECKPOINT"}) Postgres::ask(aged_db, sql);
  }
  ::sync();
  const Figures when_aged = drain(program, shape, aged_db);
  const double share = when_aged["readings_per_s"].get<double>() / when_new["readings_per_s"].get<double>();
  return {{"new", when_new},
          {"written_twice", written_twice},
          {"aged", when_aged},
          {"aged_percent", std::lround(100 * share)}};
}

Figures measure_live(const std::string& program) {
  const Scratch folder;
  const Figures sqlite = live_at_two_ages(
      program, [&folder, count = 0]() mutable { return (folder.path() / fmt::format("{}.db", ++count)).string(); });
  Postgres server("");
  return {{"live_new_per_s", sqlite["new"]["readings_per_s"]},
          {"live_aged_per_s", sqlite["aged"]["readings_per_s"]},
          {"live",
           {{"sqlite", sqlite}, {"postgresql", live_at_two_ages(program, [&server] { return server.new_schema(); })}}}};
}

// The same readings with and without a `child_key`. The best of `runs` each, since the machine is shared.
Figures cost_of_children(const std::string& program, CrowdShape shape, int runs,
                         const std::function<std::string()>& new_db) {
  Figures figures;
  for (int run = 0; run < 2 * runs; ++run) {
    shape.child_key = run % 2 == 0 ? "" : "vwc";
    const Figures drained = drain(program, shape, new_db());
    Figures& best = figures[run % 2 == 0 ? "without" : "with"];
    if (best.is_null() || best["readings_per_s"] < drained["readings_per_s"]) best = drained;
  }
  figures["percent"] = std::lround(100 * figures["with"]["readings_per_s"].get<double>() /
                                   figures["without"]["readings_per_s"].get<double>());
  return figures;
}

Figures measure_children(const std::string& program) {
  const Scratch folder;
  Postgres server("");
  const auto on = [&](const std::function<std::string()>& new_db, const std::string& watched_db) -> Figures {
    return {{"backlogs", cost_of_children(program, {500, 20}, 3, new_db)},
            {"long_backlogs", cost_of_children(program, {50, 400}, 1, new_db)},
            {"live", cost_of_children(program, {500, 100, 1, 500, std::chrono::seconds(30), true}, 2, new_db)},
            {"watching", watch_gateways(program, watched_db)}};
  };
  return {{"sqlite", on([] { return std::string(); }, folder.path() / "gateways.db")},
          {"postgresql", on([&server] { return server.new_schema(); }, server.new_schema())}};
}

Figures measure_backlogs(const std::string& program) {
  Figures sqlite{{"500", drain(program, headline)}};
  Figures figures{{"readings_per_s", sqlite["500"]["readings_per_s"]},
                  {"bare_insert_per_s", bare_insert_rate()},
                  {"one_by_one_per_s", one_by_one_rate()}};
  Postgres server("");
  Figures postgres{{"500", drain(program, {500, 20}, server.new_schema())},
                   {"bare_insert_per_s", bare_postgres_rate(server.new_schema(), {500, 20})},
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
  const std::string part = argc == 3 ? argv[2] : "";
  if (argc != 2 && part != "backlogs" && part != "live" && part != "flood" && part != "heavy" && part != "children") {
    throw std::invalid_argument("Usage: receiver-measure PATH_OF_LARDER [backlogs | live | flood | heavy | children]");
  }
  const std::string program = std::filesystem::absolute(argv[1]);
  auto figures = larder::test::Figures::object();
  if (part.empty() || part == "backlogs") figures.update(larder::test::measure_backlogs(program));
  if (part.empty() || part == "live") figures.update(larder::test::measure_live(program));
  if (part.empty() || part == "flood") figures.update(larder::test::measure_floods(program));
  if (part.empty() || part == "heavy")
    figures.update(larder::test::measure_heavy_loads(program, larder::test::broker_settings));
  if (part == "children") figures.update(larder::test::measure_children(program));
  std::cout << figures.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
