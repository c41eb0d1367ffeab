// A flash driver over a POSIX file, for desktops and gateways. The file is a plain image of the flash, blank as zeros.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "contract.hpp"

namespace larder {

class FileFlash {
 public:
  // A sector holds the largest reading that a journal takes. Existing files depend on this size.
  static constexpr uint32_t sector_size = 16384;
  static constexpr uint64_t max_size = (uint64_t{1} << 32) - sector_size;

  enum class Opened : uint8_t {
    ok,
    in_use,     // by another process, or another FileFlash
    unrelated,  // not a regular file, or not a whole number of sectors
    failed,
  };

  FileFlash() = default;
  FileFlash(const FileFlash&) = delete;
  FileFlash& operator=(const FileFlash&) = delete;
  ~FileFlash() { close(); }

  // Opens and locks the file. If it is absent or empty, it gets `new_size` bytes, rounded down to whole sectors. Any
  // other file keeps its size and is not written to; the mount decides whether it holds a journal.
  Opened open(const std::string& path, uint64_t new_size) {
    close();
    const Opened opened = attach(path, new_size);
    if (opened != Opened::ok) close();
    return opened;
  }

  // Closes the file, and drops what has not been synced, as a power cut would.
  void close() {
    if (fd_ >= 0) ::close(std::exchange(fd_, -1));
    size_ = 0;
    staged_.clear();
    page_.clear();
  }

  // Returns the reason for the last failure.
  const std::string& error() const { return error_; }

  // Returns true if the file was deleted while open. It still works, but its contents are lost when this process ends.
  bool is_deleted() const {
    struct stat file {};
    return ::fstat(fd_, &file) == 0 && file.st_nlink == 0;
  }

  FlashGeometry geometry() const { return FlashGeometry{sector_size, size_ / sector_size, 1, 0x00}; }

  bool read(uint32_t offset, void* out, size_t size) {
    if (!holds(offset, size) || !write_staged()) return false;
    for (auto* to = static_cast<uint8_t*>(out); size > 0;) {
      const uint32_t skipped = offset % page_size;
      if (!load_page(offset - skipped)) return false;
      const size_t count = std::min<size_t>(size, page_size - skipped);
      to = std::copy_n(page_.data() + skipped, count, to);
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  // A run of programs reaches the file in one system call, so a process that dies among them leaves no half entry.
  bool program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size) || (offset != staged_at_ + staged_.size() && !write_staged())) return false;
    if (staged_.empty()) staged_at_ = offset;
    const auto* bytes = static_cast<const uint8_t*>(data);
    staged_.insert(staged_.end(), bytes, bytes + size);
    return true;
  }

  bool erase(uint32_t sector) {
    if (sector >= size_ / sector_size || !write_staged()) return false;
    staged_at_ = sector * sector_size;
    staged_.assign(sector_size, 0);
    return write_staged();
  }

  bool sync() { return write_staged() && check(::fdatasync(fd_) == 0, "cannot be synced"); }

 private:
  // The journal reads a few bytes at a time, so the last page read is kept.
  static constexpr uint32_t page_size = 4096;

  Opened attach(const std::string& path, uint64_t new_size) {
    struct stat file {};
    // Ask first: merely opening a device can set it off.
    if (::stat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode)) {
      return refuse(Opened::unrelated, "is not a regular file");
    }
    if (!open_descriptor(path)) return Opened::failed;
    if (!check(::flock(fd_, LOCK_EX | LOCK_NB) == 0, "cannot be locked")) {
      return errno == EWOULDBLOCK ? refuse(Opened::in_use, "is in use by another process") : Opened::failed;
    }
    if (!check(::fstat(fd_, &file) == 0, "cannot be examined")) return Opened::failed;
    auto size = static_cast<uint64_t>(file.st_size);
    if (size == 0) {
      size = std::min(new_size, max_size) / sector_size * sector_size;
      if (!allocate(static_cast<off_t>(size))) return Opened::failed;
    }
    if (size % sector_size != 0 || size > max_size) return refuse(Opened::unrelated, "is not a Larder journal");
    size_ = static_cast<uint32_t>(size);
    // On every open: an earlier process may have died between a write, or the creation, and its sync.
    return sync() && sync_directory(path) ? Opened::ok : Opened::failed;
  }

  bool open_descriptor(const std::string& path) {
    const int first = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (!check(first >= 0, "cannot be opened")) return false;
    // In a process started with standard error closed, descriptor 2 would have its log written over the journal.
    fd_ = ::fcntl(first, F_DUPFD_CLOEXEC, 3);
    const bool moved = check(fd_ >= 0, "cannot be opened");
    ::close(first);
    return moved;
  }

  // The size is set in one step, so whatever interrupts this leaves a file that is empty or blank: new either way.
  bool allocate(off_t size) {
    errno = ::ftruncate(fd_, size) == 0 ? ::posix_fallocate(fd_, 0, size) : errno;
    if (check(errno == 0, "cannot be allocated")) return true;
    check(::ftruncate(fd_, 0) == 0, "cannot be allocated, or emptied again");
    return false;
  }

  bool sync_directory(const std::string& path) {
    std::error_code unresolved;  // leaves an empty path, which does not open
    const auto directory = std::filesystem::canonical(path, unresolved).parent_path();
    const int fd = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool synced = check(fd >= 0 && ::fsync(fd) == 0, "is in a directory that cannot be synced");
    if (fd >= 0) ::close(fd);
    return synced;
  }

  bool load_page(uint32_t offset) {
    if (!page_.empty() && page_at_ == offset) return true;
    page_at_ = offset;
    page_.resize(page_size);
    if (transfer(::pread, page_, offset, "cannot be read")) return true;
    page_.clear();
    return false;
  }

  bool write_staged() {
    if (staged_.empty()) return true;
    page_.clear();
    const bool written = transfer(::pwrite, staged_, staged_at_, "cannot be written");
    staged_.clear();
    return written;
  }

  template <class Call>
  bool transfer(Call call, std::vector<uint8_t>& bytes, uint32_t offset, const char* failure) {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count = call(fd_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
      if (count < 0 && errno == EINTR) continue;
      if (count == 0) errno = EIO;  // the file was cut short under us
      if (!check(count > 0, failure)) return false;
      done += static_cast<size_t>(count);
    }
    return true;
  }

  bool holds(uint32_t offset, size_t size) const { return offset <= size_ && size <= size_ - offset; }

  bool check(bool succeeded, const char* failure) {
    const int cause = errno;
    if (!succeeded) error_ = failure + (": " + std::generic_category().message(cause));
    errno = cause;
    return succeeded;
  }

  Opened refuse(Opened result, const char* why) {
    error_ = why;
    return result;
  }

  int fd_ = -1;
  uint32_t size_ = 0;
  uint32_t staged_at_ = 0;
  uint32_t page_at_ = 0;
  std::vector<uint8_t> staged_;
  std::vector<uint8_t> page_;
  std::string error_;
};

}  // namespace larder
