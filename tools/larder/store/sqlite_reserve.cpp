#include "store/sqlite_reserve.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>

#include "rig/descriptor.hpp"

namespace larder::cli {
namespace {

// Twice the size at which SQLite moves its log into the file.
constexpr std::uintmax_t full_reserve_bytes = std::uintmax_t{8} << 20;
// With less than this free, SQLite may be unable to open the database, or to commit a batch.
constexpr std::uintmax_t working_room_bytes = std::uintmax_t{1} << 20;

std::string reserve_of(const std::string& file) { return file + "-reserve"; }

}  // namespace

void keep_reserve(const std::string& file) {
  std::error_code error;
  std::uintmax_t held = std::filesystem::file_size(reserve_of(file), error);
  if (error) held = 0;
  const std::uintmax_t available = std::filesystem::space(file, error).available;
  rlimit file_size{};  // to go past it would raise SIGXFSZ
  if (error || available < 2 * working_room_bytes || ::getrlimit(RLIMIT_FSIZE, &file_size) != 0) return;
  const std::uintmax_t wanted =
      std::min({full_reserve_bytes, (held + available) / 2, std::uintmax_t{file_size.rlim_cur}});
  if (wanted <= held) return;
  const rig::Descriptor reserve(::open(reserve_of(file).c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  static_cast<void>(::posix_fallocate(reserve.get(), 0, static_cast<off_t>(wanted)));
}

void release_reserve(const std::string& file) {
  std::error_code ignored;
  std::filesystem::remove(reserve_of(file), ignored);
}

}  // namespace larder::cli
