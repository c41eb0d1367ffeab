#include "send/packed_file.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/failure.hpp"

namespace larder::cli {

bool is_packed_name(const std::filesystem::path& path) {
  constexpr std::array endings{".gz",   ".xz",  ".bz2", ".zst", ".lz4", ".lz",
                               ".lzma", ".lzo", ".br",  ".zip", ".7z",  ".Z"};
  return std::find(endings.begin(), endings.end(), path.extension().native()) != endings.end();
}

PackedFile::PackedFile(int fd) : file_(gzdopen(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "rb"), gzclose) {
  if (!file_) throw Failure(EX_IOERR, std::string("cannot unpack a rotated log: ") + std::strerror(errno));
  is_opaque_ = gzdirect(file_.get()) != 0;
  if (is_opaque_) problem_ = "is not in gzip's format, which is the only one that send unpacks";
}

std::string PackedFile::bytes_at(uint64_t offset, size_t size) {
  if (size_ && offset >= *size_) return "";
  if (offset < window_end_ - window_.size()) {
    gzrewind(file_.get());
    window_.clear();
    window_end_ = 0;
  }
  do {
    const uint64_t wanted = window_end_ - std::min(offset, window_end_);
    window_.erase(0, window_.size() - static_cast<size_t>(wanted));
  } while (window_end_ < offset + size && unpack_more());
  return window_.substr(0, size);
}

uint64_t PackedFile::size() {
  while (!size_) {
    window_.clear();
    unpack_more();
  }
  return *size_;
}

const std::string& PackedFile::problem() {
  static_cast<void>(size());
  return problem_;
}

// Always in the same portions, so that each pass over a damaged file stops at the same byte.
bool PackedFile::unpack_more() {
  std::array<char, size_t{16} << 10> portion{};
  const int count = gzread(file_.get(), portion.data(), static_cast<unsigned>(portion.size()));
  if (count > 0) {
    window_.append(portion.data(), static_cast<size_t>(count));
    window_end_ += static_cast<uint64_t>(count);
    return true;
  }
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error != Z_OK) problem_ = "is damaged or cut short, and is read only as far as it can be unpacked";
  size_ = window_end_;
  return false;
}

}  // namespace larder::cli
