#include "export/output.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

std::atomic<const char*> draft_in_progress{nullptr};

extern "C" void remove_draft_and_stop(int number) {
  if (const char* draft = draft_in_progress) ::unlink(draft);  // NOLINT(bugprone-signal-handler): a lock-free load
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

void remove_draft_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    // What nohup has turned off stays off.
    if (std::signal(number, remove_draft_and_stop) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
  }
}

bool is_sqlite_file(const std::filesystem::path& path) {
  constexpr std::string_view magic = "SQLite format 3";
  std::string start(magic.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), magic.size());
  return start == magic;
}

bool belongs_to_database(const std::filesystem::path& target, const std::string& db) {
  std::error_code not_a_file;
  const std::string database = std::filesystem::canonical(db, not_a_file);
  for (const char* suffix : {"", "-wal", "-shm", "-journal", "-reserve"}) {
    if (target == database + suffix) return true;
  }
  // By name first: closing any descriptor of the open database would drop SQLite's locks on it.
  return std::filesystem::equivalent(target, database, not_a_file) || is_sqlite_file(target);
}

}  // namespace

Output::Output(const std::string& path, const std::string& db) {
  if (path.empty() || path == "-") return;
  name_ = path;
  std::error_code unseen;
  const std::filesystem::file_status present = std::filesystem::status(path, unseen);
  if (exists(present) && !is_regular_file(present)) {
    owned_.reset(std::fopen(path.c_str(), "we"));  // a pipe or a device must not be replaced
  } else {
    const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unseen);
    if (unseen) throw Failure(EX_CANTCREAT, fmt::format("cannot write {}: {}", path, unseen.message()));
    if (belongs_to_database(target, db)) {
      throw Failure(EX_CANTCREAT, fmt::format("{} is a database, or part of one. Name another file with --out", path));
    }
    target_ = target;
    open_draft();
  }
  if (!owned_) fail(EX_CANTCREAT);
  stream_ = owned_.get();
}

Output::~Output() {
  if (target_.empty()) return;
  ::unlink(draft_.c_str());
  draft_in_progress = nullptr;
}

void Output::open_draft() {
  draft_ =
      std::filesystem::path(target_).replace_filename(fmt::format(".larder-{}-{}.part", ::getpid(), ::time(nullptr)));
  remove_draft_on_signals();
  owned_.reset(std::fopen(draft_.c_str(), "wxe"));
  if (!owned_) return;
  draft_in_progress = draft_.c_str();
  struct stat old {};
  if (::stat(target_.c_str(), &old) == 0) ::fchmod(::fileno(owned_.get()), old.st_mode & ACCESSPERMS);
}

void Output::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail(EX_IOERR);
}

void Output::flush() {
  if (std::fflush(stream_) != 0) fail(EX_IOERR);
}

void Output::finish() {
  flush();
  if (target_.empty()) return;
  if (::fsync(::fileno(stream_)) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0) fail(EX_IOERR);
}

void Output::fail(int exit_status) const {
  throw Failure(exit_status, fmt::format("cannot write {}: {}", name_, std::strerror(errno)));
}

}  // namespace larder::cli
