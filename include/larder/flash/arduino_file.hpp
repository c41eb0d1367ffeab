// A journal in a file on an SD card, under the ESP32's or ESP8266's Arduino core.
//
//   larder::ArduinoFileFlash<decltype(SD)> flash(4 << 20, SD, "/larder/journal.bin");
#pragma once

#include "block_file_flash.hpp"
#include "files/arduino_card.hpp"
#include "files/arduino_handle.hpp"
#include "files/posix_handle.hpp"
#include "files/risk.hpp"

namespace larder {

// Reaches the journal through Arduino's File, whose flush() rewrites the directory entry on FAT. An ESP8266's SD needs
// no flush(): it sends a whole block straight to the card, and the journal's read-back waits for it. Any other file
// system is refused unless `accepted` names its risk.
template <class FileSystem, bool IsEsp32Card = detail::IsEsp32Card<FileSystem>::value>
class ArduinoFile {
 public:
  // `path` is not copied.
  ArduinoFile(FileSystem& system, const char* path, Accept accepted = Accept::no_risk)
      : handle_(system), path_(path), accepted_(accepted) {}

  detail::ArduinoHandle<FileSystem>& handle() { return handle_; }
  const char* refusal() const { return refusal_; }
  static bool syncs_each_write() { return !detail::IsEsp8266Card<FileSystem>::value; }

  bool open(detail::Opening how) {
    if (!handle_.open(path_, how)) return false;
    if (!syncs_each_write()) return true;
    const Accept risk = detail::is_on_fat(handle_, path_) ? Accept::loss_in_power_cut : Accept::flash_wear;
    refusal_ = detail::refusal_of(risk, accepted_);
    return refusal_ == nullptr;
  }

 private:
  detail::ArduinoHandle<FileSystem> handle_;
  const char* path_;
  const char* refusal_ = nullptr;
  Accept accepted_;
};

// Reaches an ESP32's card by its POSIX path. That needs no flush: see Mounted::fatfs_on_sd in posix_file.hpp.
template <class FileSystem>
class ArduinoFile<FileSystem, true> {
 public:
  ArduinoFile(FileSystem& system, const char* path, Accept /*accepted*/ = Accept::no_risk)
      : system_(system), path_(path) {}

  detail::PosixHandle& handle() { return handle_; }
  static const char* refusal() { return nullptr; }
  static bool syncs_each_write() { return false; }

  bool open(detail::Opening how) {
    const char* const mount_point = detail::MountPoint<FileSystem>::of(system_);
    return mount_point != nullptr && handle_.open(detail::Path(mount_point).add(path_).c_str(), how);
  }

 private:
  detail::PosixHandle handle_;
  FileSystem& system_;
  const char* path_;
};

template <class FileSystem>
using ArduinoFileFlash = BlockFileFlash<ArduinoFile<FileSystem>>;

}  // namespace larder
