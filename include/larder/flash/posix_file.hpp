// A journal in a file of a device's mounted file system, such as ESP-IDF's VFS. For Linux, see file_flash.hpp.
//
//   larder::PosixFileFlash flash(4 << 20, "/sd/larder/journal.bin", larder::Mounted::fatfs_on_sd);
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "block_file_flash.hpp"

namespace larder {

// There is no default, because each is unsafe where the other applies.
enum class Mounted : uint8_t {
  // FatFs writes whole blocks straight to a card. All that fsync would add is to rewrite the block of the directory
  // that names the file, for a cut to destroy, so it is left out.
  fatfs_on_sd,
  other,  // fsync after every write
};

// Descriptors rather than stdio, which would allocate a buffer and split the blocks.
class PosixFile {
 public:
  // `path` is not copied.
  PosixFile(const char* path, Mounted mounted) : path_(path), mounted_(mounted) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() { close(); }

  bool open(bool create) {
    if (fd_ >= 0) return true;
    fd_ = ::open(path_, create ? O_RDWR | O_CREAT : O_RDWR, 0666);
    const off_t end = fd_ < 0 ? -1 : ::lseek(fd_, 0, SEEK_END);
    size_ = synced_size_ = static_cast<uint32_t>(end);
    if (end < 0 || end > max_size) close();
    return fd_ >= 0;
  }

  void close() {
    if (fd_ >= 0) ::close(fd_);
    fd_ = -1;
  }

  uint32_t size() const { return size_; }

  bool read(uint32_t offset, uint8_t* out, size_t size) const {
    return seek(offset) && static_cast<size_t>(::read(fd_, out, size)) == size;
  }

  bool write(uint32_t offset, const uint8_t* data, size_t size) {
    if (!seek(offset) || static_cast<size_t>(::write(fd_, data, size)) != size) return false;
    size_ = detail::larger(size_, offset + static_cast<uint32_t>(size));
    return true;
  }

  bool sync() {
    if ((mounted_ != Mounted::fatfs_on_sd || size_ != synced_size_) && ::fsync(fd_) != 0) return false;
    synced_size_ = size_;
    return true;
  }

 private:
  static constexpr off_t max_size = 0x7FFFFFFE;  // off_t has 32 bits on most devices

  bool seek(uint32_t offset) const { return ::lseek(fd_, static_cast<off_t>(offset), SEEK_SET) >= 0; }

  const char* path_;
  Mounted mounted_;
  int fd_ = -1;
  uint32_t size_ = 0;
  uint32_t synced_size_ = 0;
};

using PosixFileFlash = BlockFileFlash<PosixFile>;

}  // namespace larder
