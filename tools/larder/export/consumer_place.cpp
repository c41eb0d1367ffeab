#include "export/consumer_place.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "store/open_store.hpp"
#include "store/postgres_url.hpp"

namespace larder::cli {

ConsumerPlace::ConsumerPlace(const ExportOptions& options, Cursor named)
    : db_(options.db), name_(options.consumer), named_(named) {}

bool ConsumerPlace::is_due() const {
  return trouble_.is_present() && std::chrono::steady_clock::now() - tried_at_ >= std::chrono::seconds(10);
}

void ConsumerPlace::record() {
  try {
    write();
    trouble_.clear();
  } catch (const std::runtime_error& error) {
    trouble_.report(
        fmt::format("cannot record this export's place, so `larder prune` may not wait for it: {}", error.what()));
  }
  tried_at_ = std::chrono::steady_clock::now();
}

void ConsumerPlace::write() const {
  // SQLite would find this out only after it had made side files that the receiver cannot use.
  if (!is_postgres_url(db_) && ::access(db_.c_str(), W_OK) != 0)
    throw server::StoreError("the database is read-only, or gone");
  const std::unique_ptr<SqlStore> store = open_existing_store(db_, "--consumer");
  server::Transaction transaction(*store);
  store->session().run(
      "INSERT INTO larder_consumers VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET cursor = excluded.cursor",
      {name_, named_});
  transaction.commit();
}

}  // namespace larder::cli
