#include "store/sqlite_log.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <fstream>
#include <set>
#include <utility>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "store/big_endian.hpp"

namespace larder::cli {
namespace {

std::filesystem::path wal_of(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(file) += "-wal";
}

// Goes through a log's frames. The format is at https://www.sqlite.org/fileformat.html#the_write_ahead_log
class WalFrames {
 public:
  explicit WalFrames(const std::filesystem::path& file) : log_(wal_of(file), std::ios::binary) {
    log_.read(header_.data(), sizeof header_);
  }

  // Frames with other salts are left over from before the log was last started afresh.
  bool next() {
    log_.seekg(next_at_);
    next_at_ += static_cast<std::streamoff>(frame_.size() + page_size());
    return log_.read(frame_.data(), sizeof frame_) && std::equal(&frame_[8], &frame_[16], &header_[16]);
  }

  [[nodiscard]] std::int64_t page() const { return big_endian_at(frame_, 0); }
  [[nodiscard]] std::int64_t pages_after_commit() const { return big_endian_at(frame_, 4); }
  [[nodiscard]] bool ends_a_commit() const { return pages_after_commit() != 0; }

  // At most once for a frame.
  std::string read_page() {
    std::string bytes(page_size(), '\0');
    log_.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return bytes;
  }

 private:
  [[nodiscard]] size_t page_size() const { return std::min<size_t>(big_endian_at(header_, 8), 65536); }

  std::ifstream log_;
  std::array<char, 32> header_{};
  std::array<char, 24> frame_{};
  std::streamoff next_at_ = sizeof header_;
};

std::int64_t commits_that_change(const std::filesystem::path& file, const std::set<std::int64_t>& pages) {
  WalFrames frames(file);
  std::int64_t commits = 0;
  for (bool is_changed = false; frames.next();) {
    is_changed = is_changed || pages.count(frames.page()) != 0;
    if (frames.ends_a_commit() && std::exchange(is_changed, false)) ++commits;
  }
  return commits;
}

// It reads through SQLite, since closing a descriptor of our own would drop this process's locks on the file.
bool file_has_page(const std::filesystem::path& file, std::int64_t page, const std::string& bytes) {
  const sqlite::Connection db = sqlite::open_immutable(file);
  sqlite3_file* opened = nullptr;
  std::string found(bytes.size(), '\0');
  const int size = static_cast<int>(bytes.size());
  return sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&opened)) ==
             SQLITE_OK &&
         opened->pMethods->xRead(opened, found.data(), size, (page - 1) * size) == SQLITE_OK && found == bytes;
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
  // Commits before a VACUUM in the log changed the page that the file has the count on, and later ones another.
  constexpr const char* page = "SELECT rootpage FROM sqlite_master WHERE name = 'larder_counters'";
  const std::int64_t in_log = commits_that_change(file, {db.integer(page), bare.integer(page)});
  if (in_file < with_log - in_log) return is_half_rebuilt(file) ? WalFit::unknown : WalFit::file_is_older;
  // Both counts are then the file's. The log may be of a copy that has its pages in another order.
  if (in_log == 0 && WalFrames(file).next()) return WalFit::unknown;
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

// SQLite moves a log's pages into the file in order, so the first page shows that it has begun. For a reader's sake it
// may leave that page out, but then the schema's page shows it, in a log that has rewritten every page.
bool is_half_rebuilt(const std::filesystem::path& file) {
  bool logs_our_schema = false;
  bool logs_every_page = false;
  bool shares_first_page = false;
  bool shares_schema_page = false;
  std::int64_t frames_in_commit = 0;
  for (WalFrames frames(file); frames.next();) {
    const std::string page = frames.read_page();
    if (frames.page() == 1 && file_has_page(file, 1, page)) shares_first_page = true;
    if (page.find("CREATE TABLE larder_schema ") != std::string::npos) {
      logs_our_schema = true;
      if (file_has_page(file, frames.page(), page)) shares_schema_page = true;
    }
    ++frames_in_commit;
    // A file of over 1 GiB has one page that is never written.
    if (frames.ends_a_commit() && std::exchange(frames_in_commit, 0) + 1 >= frames.pages_after_commit())
      logs_every_page = true;
    if ((logs_our_schema && shares_first_page) || (logs_every_page && shares_schema_page)) return true;
  }
  return false;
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
