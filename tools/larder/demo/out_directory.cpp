#include "demo/out_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "common/failure.hpp"
#include "rig/database.hpp"

namespace larder::demo {
namespace {

bool holds_only_a_demo(const std::filesystem::path& database) try {
  return rig::Database(database).run("SELECT 1 FROM readings WHERE device <> ? LIMIT 1", {demo_device}).empty();
} catch (const cli::Failure&) {
  return false;
}

}  // namespace

OutDirectory::OutDirectory(const std::string& path) : path_(std::filesystem::absolute(path)) {
  const auto refuse = [&](const std::string& why) {
    return cli::Failure(EX_CANTCREAT, fmt::format("cannot use {}: {}. Name another folder with --out", path, why));
  };
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw refuse(error.message());
  lock_ = rig::Descriptor(rig::checked(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path));
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) throw refuse("another demo is running there");

  if (exists(database()) && !(exists(work()) && holds_only_a_demo(database()))) {
    throw refuse("it has a larder.db that is not an earlier demo's");
  }
  if (exists(report()) && !exists(work())) throw refuse("it has a report.html that is not an earlier demo's");
  std::filesystem::remove(report());
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(database().string() + suffix);
  std::filesystem::remove_all(work());
  std::filesystem::create_directory(work());
}

}  // namespace larder::demo
