// A journal in a file of a device's mounted file system, such as ESP-IDF's VFS. For Linux, see file_flash.hpp.
//
//   larder::PosixFileFlash flash(4 << 20, "/sd/larder/journal.bin", larder::Mounted::fatfs_on_sd);
#pragma once

#include "block_file_flash.hpp"
#include "files/posix_handle.hpp"
#include "files/risk.hpp"

namespace larder {

// Says which file system holds the file. There is no default, because each choice is unsafe where the other applies.
enum class Mounted : uint8_t {
  // The driver does not call fsync. FatFs writes whole blocks straight to a card, and fsync would only rewrite the
  // file's directory entry, which a power cut could then destroy.
  fatfs_on_sd,
  other,  // the driver calls fsync after every write
};

class PosixFile {
 public:
  // `path` is not copied.
  PosixFile(const char* path, Mounted mounted, Accept accepted = Accept::no_risk)
      : path_(path), mounted_(mounted), accepted_(accepted) {}

  detail::PosixHandle& handle() { return handle_; }
  const char* refusal() const { return refusal_; }
  bool syncs_each_write() const { return mounted_ != Mounted::fatfs_on_sd; }

  bool open(detail::Opening how) {
    if (!handle_.open(path_, how)) return false;
    const bool is_littlefs = detail::PosixHandle::is_on_littlefs(path_);
    if (is_littlefs) mounted_ = Mounted::other;  // it keeps nothing without fsync, whatever the firmware called it
    const bool rewrites_directory = syncs_each_write() && detail::is_on_fat(handle_, path_);
    const Accept risk = is_littlefs          ? Accept::flash_wear
                        : rewrites_directory ? Accept::loss_in_power_cut
                                             : Accept::no_risk;
    refusal_ = detail::refusal_of(risk, accepted_);
    return refusal_ == nullptr;
  }

 private:
  detail::PosixHandle handle_;
  const char* path_;
  const char* refusal_ = nullptr;
  Mounted mounted_;
  Accept accepted_;
};

using PosixFileFlash = BlockFileFlash<PosixFile>;

}  // namespace larder
