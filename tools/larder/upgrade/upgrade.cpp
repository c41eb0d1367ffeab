#include "upgrade/upgrade.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/schema.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_file.hpp"

namespace larder::cli {

void refuse_upgrade_without_backup(const std::string& db) {
  if (!is_postgres_url(db)) return;
  try {
    if (Snapshot(db).schema_version() == schema_version) return;
  } catch (const Failure& failure) {
    if (failure.exit_status() == EX_NOINPUT) return;  // it has no tables yet
    throw;
  }
  throw Failure(EX_CONFIG, fmt::format("{} has an older schema, and was left unchanged: only a backup can undo its "
                                       "upgrade. Make one with pg_dump, and then run `larder upgrade --no-backup`",
                                       database_name(db)));
}

void run_upgrade(const UpgradeOptions& options) try {
  catch_stop_signals();
  if (Snapshot(options.db).schema_version() < schema_version) {
    if (!options.no_backup) refuse_upgrade_without_backup(options.db);
    if (is_postgres_url(options.db)) {
      open_session(options.db, Access::write);
    } else {
      open_sqlite_file(options.db, Access::write, options.no_backup ? UpgradeBackup::skip : UpgradeBackup::make);
    }
  }
  fmt::print("{} has schema {}\n", database_name(options.db), schema_version);
} catch (const server::StoreError& error) {
  throw Failure(EX_TEMPFAIL, fmt::format("cannot upgrade the database: {}", error.what()));
}

}  // namespace larder::cli
