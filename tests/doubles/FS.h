// A double of the file system classes that the ESP32 and ESP8266 Arduino cores share.
#pragma once

#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): the names are Arduino's
namespace fs {

struct Card;  // the double's own

class File {
 public:
  explicit File(Card* card = nullptr) : card_(card) {}

  explicit operator bool() const { return card_ != nullptr; }
  bool seek(uint32_t position);
  size_t read(uint8_t* out, size_t size);
  size_t write(const uint8_t* data, size_t size);
  void flush();
  size_t size() const;
  void close();

 private:
  Card* card_;
  size_t position_ = 0;
  bool has_failed_ = false;
};

class FS {
 public:
  explicit FS(Card& card) : card_(card) {}

  File open(const char* path, const char* mode);

 private:
  Card& card_;
};

}  // namespace fs
// NOLINTEND(readability-identifier-naming)
