// How long `larder coverage` takes for a month of 2,000 devices that report every 5 minutes.
// Usage: coverage-measure LARDER
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "export/times.hpp"
#include "store/open_store.hpp"
#include "support/databases.hpp"

namespace {

using larder::test::ask;

constexpr std::int64_t devices = 2000;
constexpr std::int64_t slots = std::int64_t{30} * 288;
constexpr std::int64_t slot_ms = 300'000;

// The rows lie in the order of their times, as live readings do, so no two of one device are together. Each device is
// off for 6 hours, and then loses a reading. One reading in 97 is an estimate. SQL writes them, since a receiver would
// take ten times as long.
constexpr const char* device_rows = R"sql(
CREATE TABLE plan AS WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < {devices} - 1)
  SELECT n, 'orchard-' || n AS device, 100 + n * 4 AS off_at FROM counted;
CREATE TABLE slots AS WITH RECURSIVE counted(t) AS (SELECT 0 UNION ALL SELECT t + 1 FROM counted WHERE t < {slots} - 1)
  SELECT CAST(t AS BIGINT) AS t FROM counted;
INSERT INTO devices (device, heard_at, link, link_at, wake_at, heartbeat_at, refused_at, every_s, pending, free_bytes,
                     refused, lost, wear, clock_offset_ms)
  SELECT device, {end}, 'online', 0, 0, 0, 0, 900, 0, 0, 0, 0, 0, 0 FROM plan;
INSERT INTO streams (device, lane, stream, head, through, is_current, last_heard, returned_at, duplicates, conflicts)
  SELECT device, 'soil', 'aa', {slots} - 72, {slots} - 72, 1, {end}, 0, 0, 0 FROM plan;
INSERT INTO lanes (device, lane, newest_stream, newest_seq, newest_ts, newest_time_quality, newest_received_at,
                   reported_at, reported_by, gaps_ms, interleavings, interleaved_at, conflict_at, lost_at)
  SELECT device, 'soil', 'aa', {slots} - 72, {end} - 300000, 'synced', {end}, {end}, 'aa', '300000', 0, 0, 0, 0 FROM plan;
INSERT INTO spans SELECT device, 'soil', 'aa', off_at + 100, off_at + 100, 'torn', 0 FROM plan;
INSERT INTO spans SELECT device, 'soil', 'aa', 9223372036854775806, {slots} - 71, '', 0 FROM plan;
)sql";

constexpr const char* reading_rows = R"sql(
  {start} + t * 300000 + n * 150, {start} + t * 300000 + n * 150 + 300, CASE WHEN t < off_at THEN t + 1 ELSE t - 71 END,
  '{{"moisture_pct":23.4,"temp_c":14.2,"ec_us_cm":1120,"battery_v":3.81}}', 400, t * 300000, t * {devices} + n + 1
FROM slots CROSS JOIN plan WHERE (t < off_at OR t >= off_at + 72) AND t <> off_at + 171
)sql";

constexpr const char* into_sqlite = R"sql(
PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
INSERT INTO larder_stream_ids SELECT n, device, 'soil', 'aa' FROM plan;
INSERT INTO larder_readings (stream_id, quality, ts, received_at, seq, payload, ts_error_ms, stamp, cursor)
SELECT n, (t + n) % 97 <> 0, {rows};
PRAGMA wal_checkpoint(TRUNCATE);
)sql";

constexpr const char* into_postgres = R"sql(
SET larder.gives_cursors = on;
INSERT INTO readings (device, lane, stream, time_quality, ts, received_at, seq, payload, ts_error_ms, stamp, cursor)
SELECT device, 'soil', 'aa', CASE WHEN (t + n) % 97 <> 0 THEN 'synced' ELSE 'estimated' END, {rows} ORDER BY t, n;
)sql";

std::string filled_in(const char* sql, std::int64_t start, const std::string& rows = "") {
  return fmt::format(sql, fmt::arg("devices", devices), fmt::arg("slots", slots), fmt::arg("start", start),
                     fmt::arg("end", start + slots * slot_ms), fmt::arg("rows", rows));
}

// Of the children that those processes have reaped: the 16th and 17th fields of their `stat`.
double reaped_seconds(const std::vector<pid_t>& parents) {
  std::this_thread::sleep_for(std::chrono::milliseconds(500));  // the server's process ends after its client
  double ticks = 0;
  for (const pid_t parent : parents) {
    std::ifstream stat(fmt::format("/proc/{}/stat", parent));
    std::string word;
    for (int field = 1; field <= 17 && stat >> word; ++field) ticks += field >= 16 ? std::stod(word) : 0;
  }
  return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

double rounded(double seconds) { return std::round(seconds * 100) / 100; }

// The second of two runs, so that the database is in memory.
nlohmann::ordered_json timed(const larder::test::Scratch& folder, const std::vector<std::string>& command,
                             const std::vector<pid_t>& parents) {
  std::chrono::duration<double> took{};
  double processor_s = 0;
  std::string output;
  for (int run = 0; run < 2; ++run) {
    const double before_s = reaped_seconds(parents);
    const auto began = std::chrono::steady_clock::now();
    larder::rig::Child child(folder.path(), "coverage", command);
    if (child.wait() != 0) child.fail("failed");
    took = std::chrono::steady_clock::now() - began;
    processor_s = reaped_seconds(parents) - before_s;
    output = child.output();
  }
  const auto answer = nlohmann::json::parse(output);
  std::int64_t stored = 0;
  size_t holes = 0;
  for (const nlohmann::json& device : answer.at("devices")) {
    stored += device.at("stored").get<std::int64_t>();
    holes += device.at("holes").size();
  }
  return {{"s", rounded(took.count())}, {"processor_s", rounded(processor_s)}, {"readings", stored}, {"holes", holes}};
}

nlohmann::ordered_json measure(const std::string& program, const larder::test::Scratch& folder, const std::string& db,
                               const std::vector<pid_t>& parents) {
  const std::int64_t start = larder::cli::wall_clock_ms() - slots * slot_ms;
  const bool is_postgres = larder::cli::is_postgres_url(db);
  larder::cli::open_store(db, larder::cli::Access::write);
  ask(db, filled_in(device_rows, start));
  ask(db, filled_in(is_postgres ? into_postgres : into_sqlite, start, filled_in(reading_rows, start)));
  if (is_postgres) ask(db, "VACUUM ANALYZE");
  const auto with = [&](std::initializer_list<std::string> options) {
    std::vector<std::string> command{program, "coverage", "--db", db, "--json", "--to"};
    command.push_back(std::to_string(start + slots * slot_ms));
    command.insert(command.end(), options);
    return timed(folder, command, parents);
  };
  return {{"month", with({"--from", std::to_string(start)})},
          {"day", with({"--from", std::to_string(start + (slots - 288) * slot_ms)})},
          {"one_device", with({"--from", std::to_string(start), "--device", "orchard-7"})}};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: coverage-measure LARDER");
  const larder::test::Scratch folder;
  nlohmann::ordered_json figures;
  figures["sqlite"] = measure(argv[1], folder, folder.path() / "larder.db", {::getpid()});
  const larder::test::Postgres server("fsync = off\nmax_wal_size = 4GB");
  const pid_t server_pid = std::stoi(larder::rig::read_file(server.data_folder() / "postmaster.pid"));
  figures["postgresql"] = measure(argv[1], folder, server.url(), {::getpid(), server_pid});
  fmt::print("{}\n", figures.dump(2));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
