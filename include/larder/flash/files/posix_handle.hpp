// An open file of a POSIX file system, such as ESP-IDF's VFS. handle.hpp has the contract.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "handle.hpp"

namespace larder {
namespace detail {

// Descriptors rather than stdio, which would allocate a buffer and split a card's blocks.
class PosixHandle {
 public:
  PosixHandle() = default;
  PosixHandle(const PosixHandle&) = delete;
  PosixHandle& operator=(const PosixHandle&) = delete;
  ~PosixHandle() { close(); }

  bool open(const char* path, Opening how) {
    close();
    fd_ = ::open(path, how == Opening::read_only ? O_RDONLY : how == Opening::update ? O_RDWR : O_RDWR | O_CREAT, 0666);
    const off_t end = fd_ < 0 ? -1 : ::lseek(fd_, 0, SEEK_END);
    size_ = static_cast<uint32_t>(end);
    if (end < 0 || end > max_size) close();
    return is_open();
  }

  void close() {
    if (is_open()) ::close(fd_);
    fd_ = -1;
  }

  bool is_open() const { return fd_ >= 0; }
  uint32_t size() const { return size_; }

  uint32_t block_size() const {
    struct stat facts;
    return ::fstat(fd_, &facts) == 0 ? static_cast<uint32_t>(facts.st_blksize) : 0;
  }

  bool seek(uint32_t offset) const { return ::lseek(fd_, static_cast<off_t>(offset), SEEK_SET) >= 0; }
  bool read(uint8_t* out, size_t size) const { return static_cast<size_t>(::read(fd_, out, size)) == size; }
  bool write(const uint8_t* data, size_t size) const { return static_cast<size_t>(::write(fd_, data, size)) == size; }
  bool sync() const { return ::fsync(fd_) == 0; }

  static bool exists(const char* path) {
    struct stat facts;
    return ::stat(path, &facts) == 0;
  }

  static void make_folder(const char* path) { ::mkdir(path, 0777); }
  static void remove(const char* path) { ::unlink(path); }

  // ESP-IDF's LittleFS gives files no permissions at all. Its FAT and SPIFFS give them every one.
  static bool is_on_littlefs(const char* path) {
    struct stat facts;
    return ::stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0;
  }

 private:
  static constexpr off_t max_size = 0x7FFFFFFE;  // off_t has 32 bits on most devices

  int fd_ = -1;
  uint32_t size_ = 0;
};

}  // namespace detail
}  // namespace larder
