// An open file of an Arduino file system whose open() takes fopen's modes. handle.hpp has the contract.
#pragma once

#include "../../detail/traits.hpp"
#include "handle.hpp"

namespace larder {
namespace detail {

// The ESP8266's file systems have info(FSInfo&), and the ESP32's have no such type.
template <class Owner, class Info>
Info info_type_of(bool (Owner::*)(Info&));
template <class FileSystem>
using InfoOf = decltype(info_type_of(&FileSystem::info));

template <class FileSystem>
class ArduinoHandle {
 public:
  explicit ArduinoHandle(FileSystem& system) : system_(system) {}

  // Not FILE_WRITE, which truncates on one core and appends on another.
  bool open(const char* path, Opening how) {
    close();
    file_ = system_.open(path, how == Opening::read_only ? "r" : "r+");
    if (!file_ && how == Opening::create) {
      system_.open(path, "a").close();  // "w" would empty a file that a passing fault kept from opening
      file_ = system_.open(path, "r+");
    }
    size_ = file_ ? static_cast<uint32_t>(file_.size()) : 0;
    return is_open();
  }

  void close() { file_.close(); }
  bool is_open() { return static_cast<bool>(file_); }
  uint32_t size() const { return size_; }
  uint32_t block_size() { return block_size(Compiles<InfoOf, FileSystem>()); }

  bool seek(uint32_t offset) { return file_.seek(offset); }
  bool read(uint8_t* out, size_t size) { return static_cast<size_t>(file_.read(out, size)) == size; }
  bool write(const uint8_t* data, size_t size) { return file_.write(data, size) == size; }

  // flush() reports nothing. A failure shows when what was written is read back.
  bool sync() {
    file_.flush();
    return true;
  }

  bool exists(const char* path) { return system_.exists(path); }
  void make_folder(const char* path) { system_.mkdir(path); }
  void remove(const char* path) { system_.remove(path); }

 private:
  using File = decltype(some<FileSystem>().open("", "r+"));

  uint32_t block_size(Bool<false> /*has_info*/) { return 0; }
  uint32_t block_size(Bool<true> /*has_info*/) {
    InfoOf<FileSystem> info;
    return system_.info(info) ? static_cast<uint32_t>(info.blockSize) : 0;
  }

  FileSystem& system_;
  File file_;
  uint32_t size_ = 0;
};

}  // namespace detail
}  // namespace larder
