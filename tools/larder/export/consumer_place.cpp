#include "export/consumer_place.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {

ConsumerPlace::ConsumerPlace(const ExportOptions& options) : db_(options.db), name_(options.consumer) {}

bool ConsumerPlace::is_due(Cursor reached) const {
  return reached != recorded_ && std::chrono::steady_clock::now() - tried_at_ >= std::chrono::seconds(10);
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
      "INSERT INTO larder_consumers VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET cursor = excluded.cursor",
      {name_, reached});
  transaction.commit();
}

}  // namespace larder::cli
