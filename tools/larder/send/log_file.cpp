#include "send/log_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <istream>
#include <larder/detail/crc32.hpp>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

uint32_t crc_of_log_bytes(std::string_view bytes) { return detail::crc32(0, bytes.data(), bytes.size()); }

std::optional<FileFacts> facts_by_statx(int fd, const char* path, int flags) {
  struct statx file {};
  if (::statx(fd, path, flags, STATX_BASIC_STATS | STATX_BTIME, &file) != 0 || !S_ISREG(file.stx_mode)) {
    return std::nullopt;
  }
  const auto in_ns = [](const statx_timestamp& time) -> int64_t { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  const bool knows_birth = (file.stx_mask & STATX_BTIME) != 0;
  return FileFacts{file.stx_ino, file.stx_size, in_ns(knows_birth ? file.stx_btime : file.stx_mtime),
                   in_ns(file.stx_mtime), file.stx_nlink == 0};
}

}  // namespace

std::string LogPlace::text() const {
  return fmt::format("{} {} {} {} {:d} {} {}", inode, changed_ns, mark.offset, mark.line, mark.is_in_array, head_crc,
                     tail_crc);
}

std::istream& operator>>(std::istream& text, LogPlace& place) {
  return text >> place.inode >> place.changed_ns >> place.mark.offset >> place.mark.line >> place.mark.is_in_array >>
         place.head_crc >> place.tail_crc;
}

std::optional<FileFacts> facts_of_file(const std::filesystem::path& path) {
  return facts_by_statx(AT_FDCWD, path.c_str(), 0);
}

std::optional<LogFile> LogFile::open(const std::filesystem::path& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  LogFile file(rig::Descriptor(fd), path);
  const FileFacts facts = file.facts();
  file.inode_ = facts.inode;
  file.changed_ns_ = facts.changed_ns;
  return file;
}

FileFacts LogFile::facts() const {
  const std::optional<FileFacts> facts = facts_by_statx(fd_.get(), "", AT_EMPTY_PATH);
  if (!facts) throw Failure(EX_NOINPUT, fmt::format("cannot follow {}: it is not a regular file", name_));
  return *facts;
}

bool LogFile::go_to(const LogPlace& place) {
  const uint64_t offset = place.mark.offset;
  const auto wanted = static_cast<size_t>(std::min<uint64_t>(offset, tail_size));
  std::string head = bytes_at(0, static_cast<size_t>(std::min<uint64_t>(offset, head_size)));
  std::string tail = bytes_at(offset - wanted, wanted);
  if (tail.size() != wanted || crc_of_log_bytes(head) != place.head_crc || crc_of_log_bytes(tail) != place.tail_crc) {
    return false;
  }
  cursor_ = offset;
  changed_ns_ = place.changed_ns;
  head_ = std::move(head);
  head_crc_ = place.head_crc;
  recent_ = std::move(tail);
  return true;
}

bool LogFile::starts_with(const LogFile& other) const {
  const uint64_t size = other.facts().size;
  const auto is_same_at = [&](uint64_t offset, uint64_t most) {
    const auto count = static_cast<size_t>(std::min(size - offset, most));
    return bytes_at(offset, count) == other.bytes_at(offset, count);
  };
  return size != 0 && is_same_at(0, head_size) && is_same_at(size - std::min<uint64_t>(size, tail_size), tail_size);
}

bool LogFile::is_intact() const {
  const std::string_view tail = tail_before(cursor_);
  return bytes_at(cursor_ - tail.size(), tail.size()) == tail && bytes_at(0, head_.size()) == head_;
}

std::string_view LogFile::read(size_t most) {
  const std::string bytes = bytes_at(cursor_, most);
  const FileFacts now = facts();
  if (bytes.empty() || !is_intact()) return {};
  // Otherwise a power cut could leave the file shorter than its place says, and all of it would seem new.
  if (cursor_ + bytes.size() > synced_size_) {
    if (::fdatasync(fd_.get()) != 0 && errno != EINVAL && errno != EROFS) fail();
    synced_size_ = now.size;
  }
  changed_ns_ = now.changed_ns;
  if (head_.size() < head_size) {
    head_ += bytes.substr(0, head_size - head_.size());
    head_crc_ = crc_of_log_bytes(head_);
  }
  recent_ = std::string(tail_before(cursor_)) + bytes;
  cursor_ += bytes.size();
  return std::string_view(recent_).substr(recent_.size() - bytes.size());
}

LogPlace LogFile::place_at(const ItemSplitter::Mark& mark) const {
  const uint32_t head_crc = mark.offset >= head_.size()
                                ? head_crc_
                                : crc_of_log_bytes(std::string_view(head_).substr(0, static_cast<size_t>(mark.offset)));
  return {inode_, changed_ns_, mark, head_crc, crc_of_log_bytes(tail_before(mark.offset))};
}

std::string LogFile::bytes_at(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd_.get(), bytes.data(), size, static_cast<off_t>(offset)));
  if (count < 0) fail();
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

std::string_view LogFile::tail_before(uint64_t offset) const {
  const size_t end = recent_.size() - static_cast<size_t>(cursor_ - offset);
  const size_t size = std::min(end, tail_size);
  return std::string_view(recent_).substr(end - size, size);
}

void LogFile::fail() const { throw Failure(EX_IOERR, fmt::format("cannot read {}: {}", name_, std::strerror(errno))); }

}  // namespace larder::cli
