// Undoes the escapes of a JSON string that JsonScanner has passed, so that "\u0061" and "a" are the same text.
#pragma once

#include "../json/scanner.hpp"

namespace larder {
namespace detail {

inline bool is_json_string(JsonText text) { return text.size >= 2 && text.data[0] == '"'; }

// Gives the string's UTF-8 bytes one at a time.
class JsonStringReader {
 public:
  explicit JsonStringReader(JsonText string) : at_(string.data + 1), end_(string.data + string.size - 1) {}

  bool next(char& byte) {
    if (trailing_ > 0) {
      --trailing_;
      byte = static_cast<char>(0x80 | ((code_ >> (6 * trailing_)) & 0x3F));
    } else if (at_ == end_) {
      return false;
    } else {
      byte = *at_++;
      if (byte == '\\') byte = take_escape();
    }
    return true;
  }

 private:
  char take_escape() {
    const char letter = *at_++;
    if (letter == 'u') return take_code();
    const char* const letters = "bfnrt";
    const char* found = strchr(letters, letter);
    return found != nullptr ? "\b\f\n\r\t"[found - letters] : letter;
  }

  // Returns the character's first byte.
  char take_code() {
    code_ = take_hex();
    if ((code_ & 0xFC00) == 0xD800) {
      at_ += 2;
      code_ = 0x10000 + ((code_ & 0x3FF) << 10) + (take_hex() & 0x3FF);
    }
    if (code_ < 0x80) return static_cast<char>(code_);
    trailing_ = code_ < 0x800 ? 1 : code_ < 0x10000 ? 2 : 3;
    return static_cast<char>((0xFF80U >> trailing_) | (code_ >> (6 * trailing_)));
  }

  uint32_t take_hex() {
    uint32_t value = 0;
    for (int i = 0; i < 4; ++i, ++at_) value = value << 4 | static_cast<uint32_t>((*at_ & 15) + (*at_ > '9' ? 9 : 0));
    return value;
  }

  const char* at_;
  const char* end_;
  uint32_t code_ = 0;
  uint32_t trailing_ = 0;  // bytes of code_ still to give
};

// The length of `text` as a C string. False if it is no string, or holds a NUL and so would be cut short.
inline bool measure_string(JsonText text, size_t& length) {
  if (!is_json_string(text)) return false;
  JsonStringReader reader(text);
  length = 0;
  for (char byte = 0; reader.next(byte); ++length) {
    if (byte == 0) return false;
  }
  return true;
}

// `out` has room for what measure_string() said, and a NUL.
inline void copy_string(JsonText string, char* out) {
  JsonStringReader reader(string);
  while (reader.next(*out)) ++out;
  *out = 0;
}

inline bool string_equals(JsonText string, const char* text) {
  JsonStringReader reader(string);
  for (char byte = 0; reader.next(byte); ++text) {
    if (*text == 0 || *text != byte) return false;
  }
  return *text == 0;
}

// The value of an object's member: the last, if the key repeats. Empty if there is none, or the object is not sound.
inline JsonText find_member(JsonText object, const char* name) {
  JsonScanner scanner(object.data, object.size);
  JsonText key;
  JsonText value;
  JsonText found = {"", 0};
  while (scanner.next(key, value)) {
    if (string_equals(key, name)) found = value;
  }
  return scanner.is_sound() ? found : JsonText{"", 0};
}

}  // namespace detail
}  // namespace larder
