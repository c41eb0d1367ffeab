#include "store/sqlite_backup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "store/sqlite.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {
namespace {

Failure backup_failure(const std::string& file, const std::string& why) {
  return {EX_CANTCREAT, fmt::format("{} was not upgraded, because it cannot be backed up first: {}. Mend that, or back "
                                    "it up yourself and run `larder upgrade --no-backup`",
                                    file, why)};
}

// The upgrade of schema 1 rewrites every reading, and so needs as much again as the backup.
void require_room_for_backup(sqlite::Connection& source, std::int64_t version) {
  const std::uintmax_t copies = version == 1 ? 2 : 1;
  const auto needed = copies * static_cast<std::uintmax_t>(source.integer("PRAGMA page_count")) *
                      static_cast<std::uintmax_t>(source.integer("PRAGMA page_size"));
  const std::uintmax_t available = std::filesystem::space(source.file()).available;
  if (available >= needed) return;
  throw backup_failure(source.file(), fmt::format("the backup and the upgrade need {} bytes of disk, and {} are free",
                                                  needed, available));
}

// False if the program was stopped. SQLite syncs the target after the last page.
bool copy_database_pages(sqlite::Connection& source, const std::string& path) {
  constexpr int pages_at_once = 4096;
  sqlite::Connection target(path, SQLITE_OPEN_READWRITE);
  target.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL");
  sqlite3_backup* backup = sqlite3_backup_init(target.handle(), "main", source.handle(), "main");
  if (backup == nullptr) throw sqlite::Error(target.handle());
  int result = SQLITE_OK;
  while (result == SQLITE_OK && !stop_requested()) result = sqlite3_backup_step(backup, pages_at_once);
  if (sqlite3_backup_finish(backup) != SQLITE_OK) throw sqlite::Error(target.handle());
  return result == SQLITE_DONE;
}

void sync_folder_of(const std::filesystem::path& file) {
  const int folder = ::open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = folder >= 0 && ::fsync(folder) == 0 ? 0 : errno;
  if (folder >= 0) ::close(folder);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot sync its folder");
}

}  // namespace

void back_up_before_upgrade(const std::string& file, std::int64_t version) {
  namespace fs = std::filesystem;
  const std::string backup = fmt::format("{}.schema-{}.backup", file, version);
  const std::string draft = backup + ".part";
  std::error_code absent;
  fs::remove(draft, absent);
  // A connection cannot be backed up while it has the write lock itself.
  sqlite::Connection source(file, SQLITE_OPEN_READONLY);
  require_room_for_backup(source, version);

  UpgradeLog log(true);
  log.begin("backing up to " + backup);
  try {
    std::ofstream(draft).close();
    fs::permissions(draft, fs::status(file).permissions());
    if (copy_database_pages(source, draft)) {
      fs::rename(draft, backup);
      sync_folder_of(backup);
      return;
    }
  } catch (const std::runtime_error& error) {
    fs::remove(draft, absent);
    throw backup_failure(file, error.what());
  }
  fs::remove(draft, absent);
  throw server::StoreError("the backup before the upgrade was interrupted, and nothing has changed");
}

}  // namespace larder::cli
