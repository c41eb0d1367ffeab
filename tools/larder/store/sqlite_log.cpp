#include "store/sqlite_log.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <fstream>
#include <utility>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "store/big_endian.hpp"

namespace larder::cli {
namespace {

std::filesystem::path wal_of(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(file) += "-wal";
}

// The format is at https://www.sqlite.org/fileformat.html#the_write_ahead_log
std::int64_t commits_that_change_page(const std::filesystem::path& wal, std::int64_t page) {
  std::ifstream log(wal, std::ios::binary);
  std::array<char, 32> header{};
  std::array<char, 24> frame{};
  log.read(header.data(), header.size());
  // Frames with other salts are left over from before the log was last started afresh.
  const auto has_our_salts = [&] { return std::equal(&frame[8], &frame[16], &header[16]); };
  std::int64_t commits = 0;
  for (bool is_changed = false; log.read(frame.data(), frame.size()) && has_our_salts();) {
    is_changed = is_changed || big_endian_at(frame, 0) == page;
    const bool ends_a_commit = big_endian_at(frame, 4) != 0;
    if (ends_a_commit && std::exchange(is_changed, false)) ++commits;
    log.seekg(big_endian_at(header, 8), std::ios::cur);
  }
  return commits;
}

enum class WalFit { fits, file_is_older, unknown };

// Call it in a transaction, which keeps another receiver from moving the log into the file meanwhile.
WalFit compare_commit_counts(sqlite::Connection& db, const std::filesystem::path& file) try {
  constexpr const char* count = "SELECT commits FROM larder_counters";
  // VACUUM moves every page, and changes this number.
  constexpr const char* layout = "PRAGMA schema_version";
  const std::int64_t with_log = db.integer(count);
  sqlite::Connection bare = sqlite::open_without_log(file);
  const std::int64_t in_file = bare.integer(count);
  const std::int64_t page = db.integer("SELECT rootpage FROM sqlite_master WHERE name = 'larder_counters'");
  if (in_file < with_log - commits_that_change_page(wal_of(file), page)) return WalFit::file_is_older;
  return in_file <= with_log && bare.integer(layout) == db.integer(layout) ? WalFit::fits : WalFit::unknown;
} catch (const sqlite::Error& error) {
  if (error.code() != SQLITE_ERROR && !error.is_corruption()) throw;
  return WalFit::unknown;  // schema 1 has no count
}

bool is_sound_database(sqlite::Connection& db, const std::filesystem::path& file) try {
  log_line(fmt::format("reading all of {} once, to check that {}-wal belongs to it", file.string(),
                       file.filename().string()));
  return db.integer("SELECT quick_check = 'ok' FROM pragma_quick_check(1)") != 0;
} catch (const sqlite::Error& error) {
  if (error.code() != SQLITE_CORRUPT) throw;
  return false;
}

}  // namespace

bool has_wal_frames(const std::filesystem::path& file) {
  std::error_code absent;
  return std::filesystem::file_size(wal_of(file), absent) != 0 && !absent;
}

void check_wal_fits(sqlite::Connection& db, const std::filesystem::path& file) {
  db.execute("BEGIN");
  const WalFit fit = compare_commit_counts(db, file);
  db.execute("ROLLBACK");
  if (fit == WalFit::file_is_older || (fit == WalFit::unknown && !is_sound_database(db, file))) {
    throw Failure(EX_DATAERR, fmt::format("{0} is damaged, or {0}-wal is another copy's log. Both were left unchanged. "
                                          "If an older copy was put back, delete {0}-wal and {0}-shm",
                                          file.string()));
  }
  db.keep_wal_apart(false);
}

}  // namespace larder::cli
