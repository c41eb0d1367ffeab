// A double of the file system classes of the ESP32 and ESP8266 Arduino cores.
#pragma once

#include "FSImpl.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Arduino's
namespace fs {

class File {
 public:
  File() = default;
  File(FSImpl* system, int file) : system_(system), file_(file) {}

  explicit operator bool() const { return file_ >= 0; }
  bool seek(uint32_t position) { return *this && system_->seek(file_, position); }
  size_t read(uint8_t* out, size_t size) { return *this ? system_->read(file_, out, size) : 0; }
  size_t write(const uint8_t* data, size_t size) { return *this ? system_->write(file_, data, size) : 0; }
  size_t size() const { return *this ? system_->size(file_) : 0; }

  void flush() {
    if (*this) system_->flush(file_);
  }

  void close() {
    if (*this) system_->close(file_);
    file_ = -1;
  }

 private:
  FSImpl* system_ = nullptr;
  int file_ = -1;
};

struct FSInfo {
  size_t blockSize;
};

class FS {
 public:
  explicit FS(FSImpl& impl) : _impl(&impl) {}

  File open(const char* path, const char* mode) { return File(_impl, _impl->open(path, mode)); }
  bool exists(const char* path) { return _impl->exists(path); }
  bool mkdir(const char* path) { return _impl->mkdir(path); }
  bool remove(const char* path) { return _impl->remove(path); }

#if !defined(ARDUINO_ARCH_ESP32)
  bool info(FSInfo& info) {
    info.blockSize = _impl->block_size;
    return true;
  }
#endif

 protected:
  FSImpl* _impl;
};

// The ESP32's SD.
class SDFS : public FS {
 public:
  using FS::FS;
  static int cardType() { return 3; }
};

}  // namespace fs

// The ESP8266's SD.
class SDClass {
 public:
  explicit SDClass(fs::FSImpl& impl) : system_(impl) {}

  fs::File open(const char* path, const char* mode) { return system_.open(path, mode); }
  bool exists(const char* path) { return system_.exists(path); }
  static uint8_t fatType() { return 32; }

 private:
  fs::FS system_;
};
// NOLINTEND(readability-identifier-naming)
