#include "store/sqlite_file.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>

#include "common/failure.hpp"
#include "store/schema.hpp"
#include "store/sqlite_backup.hpp"
#include "store/sqlite_damage.hpp"
#include "store/sqlite_log.hpp"
#include "store/sqlite_readings.hpp"

namespace larder::cli {
namespace {

// Rides out another writer's commit, yet keeps the receiver answering its broker and its signals.
constexpr int sqlite_busy_wait_ms = 2000;

constexpr Dialect sqlite_dialect{"TEXT NOT NULL", "INTEGER NOT NULL", "INTEGER PRIMARY KEY", "WITHOUT ROWID", "min"};

bool has_larder_schema(sqlite::Connection& db) {
  return db.integer("SELECT count(*) FROM sqlite_master WHERE name = 'larder_schema'") != 0;
}

// Opening another program's database in the usual way could replay its journal or leave files beside it.
// As `immutable`, it is only read.
bool is_larder_file(const std::filesystem::path& file) {
  try {
    sqlite::Connection db = sqlite::open_without_log(file);
    return has_larder_schema(db) || is_half_rebuilt(file);
  } catch (const sqlite::Error& error) {
    if (error.is_corruption() && is_half_rebuilt(file)) return true;
    if (error.code() != SQLITE_NOTADB) throw;
    return false;
  }
}

void check_before_opening(const std::filesystem::path& file, Access access) {
  namespace fs = std::filesystem;
  if (access != Access::read) refuse_if_marked_damaged(fs::weakly_canonical(file));
  if (!fs::exists(file) || (fs::is_regular_file(file) && fs::is_empty(file))) {
    if (access == Access::read) throw Failure(EX_NOINPUT, fmt::format("there is no database at {}", file.string()));
  } else if (!fs::is_regular_file(file) || !is_larder_file(file)) {
    throw Failure(EX_DATAERR, fmt::format("{} is not a Larder database; it was left unchanged", file.string()));
  }
}

// 0 if there are no tables yet.
std::int64_t sqlite_schema_version(sqlite::Connection& db, const std::string& shown) {
  if (!has_larder_schema(db)) return 0;
  const std::int64_t version = db.integer("SELECT version FROM larder_schema");
  check_schema_version(version, shown);
  return version;
}

// Before the switch to WAL, so that a new schema is in the main file, where is_larder_file() looks.
void upgrade_sqlite_schema(sqlite::Connection& db, const std::string& shown, Access access, UpgradeBackup backup) {
  db.execute("BEGIN IMMEDIATE");
  // The version is read again, as another receiver may have been quicker.
  const std::int64_t version = sqlite_schema_version(db, shown);
  if (version != 0 && version < schema_version && backup == UpgradeBackup::make)
    back_up_before_upgrade(db.file(), version);
  upgrade_schema(
      version, sqlite_dialect, shown, [&db](const std::string& sql) { db.execute(sql.c_str()); },
      [&db](std::int64_t to, UpgradeLog& log) {
        if (to == 2) index_sqlite_readings(db, log);
        if (to == 3) equip_sqlite_readings(db);
      });
  if (version == 0 && access == Access::copy) db.execute(mark_as_awaiting_copy);
  db.execute("COMMIT");
  db.execute("PRAGMA wal_checkpoint(TRUNCATE)");  // the log may now be as large as the database
}

// With no receiver at work, a reader would have to create the side files. One that may not write the folder cannot, and
// one that may not write the file would leave them behind.
bool is_idle_and_read_only(const std::filesystem::path& file) {
  const std::filesystem::path real = std::filesystem::canonical(file);
  const bool is_writable = ::access(real.c_str(), W_OK) == 0 && ::access(real.parent_path().c_str(), W_OK) == 0;
  return !is_writable && !std::filesystem::exists(real.string() + "-wal");
}

sqlite::Connection connect_to_file(const std::filesystem::path& file, Access access, UpgradeBackup backup) {
  const bool had_log = has_wal_frames(file);
  // A reader asks to write as well: only then does SQLite remove its side files when the last connection closes.
  const int flags = SQLITE_OPEN_READWRITE | (access != Access::read ? SQLITE_OPEN_CREATE : 0);
  sqlite::Connection db = access == Access::read && is_idle_and_read_only(file) ? sqlite::open_immutable(file)
                                                                                : sqlite::Connection(file, flags);
  sqlite3_busy_timeout(db.handle(), sqlite_busy_wait_ms);
  db.keep_wal_apart(had_log);
  if (had_log && access != Access::read) check_wal_fits(db, file);
  // FULL syncs the log at every commit. A receipt depends on it.
  db.execute(access != Access::read ? "PRAGMA synchronous = FULL" : "PRAGMA query_only = ON");
  const std::int64_t version = sqlite_schema_version(db, file);
  if (access != Access::read) {
    if (sqlite3_db_readonly(db.handle(), "main") == 1) throw Failure(EX_NOPERM, file.string() + " is read-only");
    if (version < schema_version) upgrade_sqlite_schema(db, file, access, backup);
    if (access != Access::copy) require_whole(db.integer("SELECT awaits_copy FROM larder_schema"), file);
    db.execute("PRAGMA journal_mode = WAL");  // so that a long query never holds up a commit
  }
  return db;
}

}  // namespace

sqlite::Connection open_sqlite_file(const std::string& path, Access access, UpgradeBackup backup) try {
  // An absolute path is always a file. SQLite would take ":memory:" for a database that keeps nothing.
  const std::filesystem::path file = std::filesystem::absolute(path);
  check_before_opening(file, access);
  return connect_to_file(file, access, backup);
} catch (const sqlite::Error& error) {
  if (error.code() == SQLITE_BUSY || error.code() == SQLITE_FULL || error.code() == SQLITE_IOERR) throw;
  if (error.is_corruption() && access != Access::read) throw sqlite_damage_failure(path, error.what());
  if (const std::optional<std::string> sign = marked_damage(database_name(path)))
    throw sqlite_damage_failure(path, *sign);
  throw Failure(EX_IOERR, fmt::format("cannot open {}: {}", path, error.what()));
} catch (const std::filesystem::filesystem_error& error) {
  throw Failure(EX_IOERR, fmt::format("cannot open {}: {}", path, error.code().message()));
}

}  // namespace larder::cli
