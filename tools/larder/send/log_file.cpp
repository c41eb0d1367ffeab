#include "send/log_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <larder/detail/crc32.hpp>
#include <thread>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

uint32_t crc_of_log_bytes(std::string_view bytes) { return detail::crc32(0, bytes.data(), bytes.size()); }

bool are_bytes_of(const LogPlace& place, std::string_view head, std::string_view tail) {
  return crc_of_log_bytes(head) == place.head_crc && crc_of_log_bytes(tail) == place.tail_crc;
}

std::optional<FileFacts> facts_by_statx(int fd, const char* path, int flags) {
  struct statx file {};
  if (::statx(fd, path, flags, STATX_BASIC_STATS | STATX_BTIME, &file) != 0 || !S_ISREG(file.stx_mode)) {
    return std::nullopt;
  }
  const auto in_ns = [](const statx_timestamp& time) -> int64_t { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  const auto born_ns = static_cast<uint64_t>((file.stx_mask & STATX_BTIME) != 0 ? in_ns(file.stx_btime) : 0);
  // The odd factor spreads the inode over all bits, so that no near time of birth makes up for a near inode.
  return FileFacts{(file.stx_ino * 0x9E3779B97F4A7C15U) ^ born_ns, file.stx_size, in_ns(file.stx_mtime),
                   file.stx_nlink == 0};
}

}  // namespace

std::optional<FileFacts> facts_of_file(const std::filesystem::path& path) {
  return facts_by_statx(AT_FDCWD, path.c_str(), 0);
}

std::optional<LogFile> LogFile::open(const std::filesystem::path& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  LogFile file(Descriptor(fd), path);
  const FileFacts facts = file.facts_on_disk();
  if (is_packed_name(path)) file.packed_ = std::make_unique<PackedFile>(fd);
  file.id_ = facts.id;
  file.changed_ns_ = facts.changed_ns;
  file.size_ = facts.size;
  return file;
}

FileFacts LogFile::facts_on_disk() const {
  const std::optional<FileFacts> facts = facts_by_statx(fd_.get(), "", AT_EMPTY_PATH);
  if (!facts) throw Failure(EX_NOINPUT, fmt::format("cannot follow {}: it is not a regular file", name_));
  return *facts;
}

FileFacts LogFile::facts() const {
  FileFacts facts = facts_on_disk();
  if (packed_) facts.size = packed_->size();
  return facts;
}

bool LogFile::has(const LogPlace& place) const {
  const std::string head = head_before(place.mark.offset);
  return crc_of_log_bytes(head) == place.head_crc && are_bytes_of(place, head, bytes_before(place.mark.offset));
}

bool LogFile::go_to(const LogPlace& place) {
  cursor_ = place.mark.offset;
  head_ = head_before(cursor_);
  recent_ = bytes_before(cursor_);
  if (id_ == place.file_id && !packed_) {
    changed_ns_ = place.changed_ns;
    size_ = place.size;
  }
  head_crc_ = place.head_crc;
  return are_bytes_of(place, head_, recent_);
}

// A write sets the time of change before it adds its bytes, so it is given time to do that.
bool LogFile::stays_at(uint64_t size) const {
  if (facts().size != size) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return facts().size == size;
}

bool LogFile::take_rewrite() {
  if (!was_written() || !stays_at(size_)) return false;
  changed_ns_ = facts().changed_ns;
  return true;
}

bool LogFile::is_intact() const {
  if (packed_) return true;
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
  if (now.size != size_ || cursor_ == 0) {
    changed_ns_ = now.changed_ns;
    size_ = now.size;
  }
  if (head_.size() < head_size) {
    head_ += bytes.substr(0, head_size - head_.size());
    head_crc_ = crc_of_log_bytes(head_);
  }
  recent_ = std::string(tail_before(cursor_)) + bytes;
  cursor_ += bytes.size();
  return std::string_view(recent_).substr(recent_.size() - bytes.size());
}

LogPlace LogFile::place_at_end() const {
  const FileFacts now = facts();
  const uint32_t head_crc = crc_of_log_bytes(head_before(now.size));
  return {id_, now.changed_ns, {now.size}, head_crc, crc_of_log_bytes(bytes_before(now.size)), now.size};
}

LogPlace LogFile::place_at(const ItemSplitter::Mark& mark) const {
  const uint32_t head_crc = mark.offset >= head_.size()
                                ? head_crc_
                                : crc_of_log_bytes(std::string_view(head_).substr(0, static_cast<size_t>(mark.offset)));
  return {id_, changed_ns_, mark, head_crc, crc_of_log_bytes(tail_before(mark.offset)), size_};
}

std::string LogFile::head_before(uint64_t offset) const {
  return bytes_at(0, static_cast<size_t>(std::min<uint64_t>(offset, head_size)));
}

std::string LogFile::bytes_before(uint64_t offset) const {
  const auto size = static_cast<size_t>(std::min<uint64_t>(offset, tail_size));
  return bytes_at(offset - size, size);
}

std::string LogFile::bytes_at(uint64_t offset, size_t size) const {
  if (packed_) return packed_->bytes_at(offset, size);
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
