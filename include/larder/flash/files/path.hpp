// A file's path, put together without a heap.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

class Path {
 public:
  static constexpr size_t max_size = 127;

  explicit Path(const char* start) { add(start); }

  Path& add(const char* text) {
    for (; *text != 0; ++text) put(*text);
    return *this;
  }

  Path& add_hex(uint32_t number, uint32_t digits) {
    while (digits-- > 0) put("0123456789abcdef"[number >> 4 * digits & 15]);
    return *this;
  }

  // False if it has no letter.
  bool swap_case_of_last_letter() {
    for (size_t i = size_; i-- > 0;) {
      const int lower = text_[i] | 0x20;
      if (lower < 'a' || lower > 'z') continue;
      text_[i] = static_cast<char>(text_[i] ^ 0x20);
      return true;
    }
    return false;
  }

  // Empty if the path was too long, so that it names no file rather than another.
  const char* c_str() const { return is_too_long_ ? "" : text_; }

 private:
  void put(char letter) {
    is_too_long_ = size_ == max_size;
    if (!is_too_long_) text_[size_++] = letter;
  }

  char text_[max_size + 1] = {};
  size_t size_ = 0;
  bool is_too_long_ = false;
};

}  // namespace detail
}  // namespace larder
