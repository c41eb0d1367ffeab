#include "send/log_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <istream>
#include <larder/detail/crc32.hpp>
#include <thread>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

uint32_t crc_of_log_bytes(std::string_view bytes) { return detail::crc32(0, bytes.data(), bytes.size()); }

std::optional<FileFacts> facts_by_statx(int fd, const char* path, int flags, bool is_packed) {
  struct statx file {};
  if (::statx(fd, path, flags, STATX_BASIC_STATS | STATX_BTIME, &file) != 0 || !S_ISREG(file.stx_mode)) {
    return std::nullopt;
  }
  const auto in_ns = [](const statx_timestamp& time) -> int64_t { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  // Compression makes a new file of old lines, and keeps their time of change.
  const bool knows_birth = (file.stx_mask & STATX_BTIME) != 0 && !is_packed;
  return FileFacts{file.stx_ino, file.stx_size, in_ns(knows_birth ? file.stx_btime : file.stx_mtime),
                   in_ns(file.stx_mtime), file.stx_nlink == 0};
}

}  // namespace

std::string LogPlace::text() const {
  return fmt::format("{} {} {} {} {:d} {} {} {}", inode, changed_ns, mark.offset, mark.line, mark.is_in_array, head_crc,
                     tail_crc, size);
}

std::istream& operator>>(std::istream& text, LogPlace& place) {
  return text >> place.inode >> place.changed_ns >> place.mark.offset >> place.mark.line >> place.mark.is_in_array >>
         place.head_crc >> place.tail_crc >> place.size;
}

std::optional<FileFacts> facts_of_file(const std::filesystem::path& path) {
  return facts_by_statx(AT_FDCWD, path.c_str(), 0, is_packed_name(path));
}

std::optional<LogFile> LogFile::open(const std::filesystem::path& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  LogFile file(Descriptor(fd), path);
  const FileFacts facts = file.facts_on_disk();
  if (is_packed_name(path)) file.packed_ = std::make_unique<PackedFile>(fd);
  file.inode_ = facts.inode;
  file.changed_ns_ = facts.changed_ns;
  file.size_ = facts.size;
  return file;
}

FileFacts LogFile::facts_on_disk() const {
  const std::optional<FileFacts> facts = facts_by_statx(fd_.get(), "", AT_EMPTY_PATH, packed_ != nullptr);
  if (!facts) throw Failure(EX_NOINPUT, fmt::format("cannot follow {}: it is not a regular file", name_));
  return *facts;
}

FileFacts LogFile::facts() const {
  FileFacts facts = facts_on_disk();
  if (packed_) facts.size = packed_->size();
  return facts;
}

bool LogFile::go_to(const LogPlace& place) {
  const uint64_t offset = place.mark.offset;
  std::string head = bytes_at(0, static_cast<size_t>(std::min<uint64_t>(offset, head_size)));
  if (crc_of_log_bytes(head) != place.head_crc) return false;
  const auto wanted = static_cast<size_t>(std::min<uint64_t>(offset, tail_size));
  std::string tail = bytes_at(offset - wanted, wanted);
  if (tail.size() != wanted || crc_of_log_bytes(tail) != place.tail_crc) return false;
  cursor_ = offset;
  if (inode_ == place.inode && !packed_) {
    changed_ns_ = place.changed_ns;
    size_ = place.size;
  }
  head_ = std::move(head);
  head_crc_ = place.head_crc;
  recent_ = std::move(tail);
  return true;
}

bool LogFile::starts_with(const LogFile& other) const {
  const auto is_same_at = [&](uint64_t offset, size_t most) {
    const std::string bytes = other.bytes_at(offset, most);
    return !bytes.empty() && bytes_at(offset, bytes.size()) == bytes;
  };
  return is_same_at(0, head_size) &&
         is_same_at(std::max<uint64_t>(other.facts().size, tail_size) - tail_size, tail_size);
}

// A write sets the time of change before it adds its bytes, so it is given time to do that.
bool LogFile::stays_at(uint64_t size) const {
  if (facts().size != size) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return facts().size == size;
}

bool LogFile::has_nothing_new_after(uint64_t size) const {
  if (stays_at(size)) return true;
  const std::string rest = bytes_at(size, head_size);
  // Most lines start alike, so less than one proves nothing.
  return rest.find_first_of("\r\n", 1) != std::string::npos && bytes_at(0, rest.size()) == rest;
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

LogPlace LogFile::place_at(const ItemSplitter::Mark& mark) const {
  const uint32_t head_crc = mark.offset >= head_.size()
                                ? head_crc_
                                : crc_of_log_bytes(std::string_view(head_).substr(0, static_cast<size_t>(mark.offset)));
  return {inode_, changed_ns_, mark, head_crc, crc_of_log_bytes(tail_before(mark.offset)), size_};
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
