#include "export/consumer_place.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "common/failure.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// Unless the consumer has named the cursor, a row that exists stays: the consumer may have moved it meanwhile.
void write_place(const std::string& db, const std::string& consumer, Cursor cursor, bool is_named) {
  // SQLite would find this out only after it had made side files that the receiver cannot use.
  if (!is_postgres_url(db) && ::access(db.c_str(), W_OK) != 0)
    throw server::StoreError("the database is read-only, or gone");
  const std::unique_ptr<SqlStore> store = open_existing_store(db, "--consumer");
  server::Transaction transaction(*store);
  store->session().run(
      fmt::format("INSERT INTO larder_consumers (name, cursor) VALUES (?1, ?2) ON CONFLICT (name) DO {}",
                  is_named ? "UPDATE SET cursor = excluded.cursor" : "NOTHING"),
      {consumer, cursor});
  transaction.commit();
}

}  // namespace

std::optional<Cursor> recorded_place(Snapshot& snapshot, const std::string& consumer) {
  snapshot.require_upgraded("--consumer", first_schema_with_cursors);
  std::optional<Cursor> place;
  snapshot.query("SELECT cursor FROM larder_consumers WHERE name = ?1", {consumer},
                 [&place](const sql::Row& row) { place = row.integer(0); });
  return place;
}

void acknowledge(const std::string& db, const std::string& consumer, const std::string& cursor) try {
  std::optional<Snapshot> snapshot(db);
  const Cursor named = starting_cursor(*snapshot, "--ack", cursor);
  // A misspelt name would hold up `prune` for good.
  if (!recorded_place(*snapshot, consumer)) {
    throw Failure(EX_DATAERR, fmt::format("the database has no consumer named \"{}\". Its first export with --consumer "
                                          "makes it known",
                                          consumer));
  }
  snapshot.reset();
  write_place(db, consumer, named, true);
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, fmt::format("cannot record the consumer's place: {}", error.what()));
}

ConsumerPlace::ConsumerPlace(const ExportOptions& options, Cursor first)
    : db_(options.db), name_(options.consumer), first_(first), is_named_(options.after.has_value()) {}

bool ConsumerPlace::is_due() const {
  return trouble_.is_present() && std::chrono::steady_clock::now() - tried_at_ >= std::chrono::seconds(10);
}

void ConsumerPlace::record() {
  try {
    write_place(db_, name_, first_, is_named_);
    trouble_.clear();
  } catch (const std::runtime_error& error) {
    trouble_.report(
        fmt::format("cannot record this export's place, so `larder prune` may not wait for it: {}", error.what()));
  }
  tried_at_ = std::chrono::steady_clock::now();
}

}  // namespace larder::cli
