#include "export/consumer_place.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "export/times.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// A consumer without a name may be somebody's single try, which must not hold up pruning for ever.
constexpr std::int64_t unnamed_hold_ms = 7 * day_ms;

// The same for each run of one job, and different for most other jobs.
std::string default_consumer_name(const SelectionOptions& selection) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::string name = fmt::format("user {} on {}", ::geteuid(), host.data());
  if (!selection.devices.empty()) name += fmt::format(" --device {}", fmt::join(selection.devices, " "));
  if (!selection.lane.empty()) name += " --lane " + selection.lane;
  return name;
}

}  // namespace

ConsumerPlace::ConsumerPlace(const ExportOptions& options)
    : db_(options.db),
      name_(options.consumer.empty() ? default_consumer_name(options.selection) : options.consumer),
      expires_(options.consumer.empty()) {}

bool ConsumerPlace::is_due(Cursor reached) const {
  const std::chrono::seconds pause(reached != recorded_ ? 10 : 3600);
  return std::chrono::steady_clock::now() - tried_at_ >= pause;
}

void ConsumerPlace::record(Cursor reached) {
  try {
    write(reached);
    recorded_ = reached;
    trouble_.clear();
  } catch (const std::runtime_error& error) {
    trouble_.report(
        fmt::format("cannot record this export's place, so `larder prune` may not wait for it: {}", error.what()));
  }
  tried_at_ = std::chrono::steady_clock::now();
}

void ConsumerPlace::write(Cursor reached) const {
  // Opening for writing would create a database that was moved away, or upgrade an older one that was put back.
  Snapshot(db_).require_upgraded("--after");
  // SQLite would find this out only after it had made side files that the receiver cannot use.
  if (!is_postgres_url(db_) && ::access(db_.c_str(), W_OK) != 0) throw server::StoreError("the database is read-only");
  const std::unique_ptr<SqlStore> store = open_store(db_, Access::write);
  server::Transaction transaction(*store);
  store->session().run(
      "INSERT INTO larder_consumers VALUES (?1, ?2, ?3) "
      "ON CONFLICT (name) DO UPDATE SET cursor = excluded.cursor, expires_at = excluded.expires_at",
      {name_, reached, expires_ ? sql::Value(wall_clock_ms() + unnamed_hold_ms) : sql::Value(sql::Null())});
  transaction.commit();
}

}  // namespace larder::cli
