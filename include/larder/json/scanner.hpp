// Walks the members of a JSON object in place, checking everything it passes: RFC 8259, in well-formed UTF-8.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "utf8.hpp"

namespace larder {

// Objects and arrays nest this deep at most, counting the outer object.
constexpr uint32_t max_json_depth = 16;

// The text of one value or key. A string keeps its quotes and escapes.
struct JsonText {
  const char* data;
  size_t size;

  bool is(const char* text) const { return size == strlen(text) && memcmp(data, text, size) == 0; }

  // A whole number of up to 18 digits.
  bool to_number(uint64_t& value) const { return size - 1 < 18 && to_digits(data, size, 10, value); }

  // A string of 8 or 16 lower-case hex digits.
  bool to_id(uint64_t& value) const {
    return (size == 10 || size == 18) && data[0] == '"' && to_digits(data + 1, size - 2, 16, value);
  }

  static bool to_digits(const char* text, size_t count, uint32_t base, uint64_t& value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; ++i) {
      const char c = text[i];
      const uint32_t digit = static_cast<uint32_t>(c >= 'a' ? c - 'a' + 10 : c <= '9' ? c - '0' : -1);
      if (digit >= base) return false;
      sum = sum * base + digit;
    }
    value = sum;
    return true;
  }
};

class JsonScanner {
 public:
  JsonScanner(const void* text, size_t size) : at_(static_cast<const char*>(text)), end_(at_ + size) {}

  // False at the end of the object, or at a fault. Act on the members only once is_sound() says which it was.
  bool next(JsonText& key, JsonText& value) {
    if (state_ == State::done) return false;
    const bool first = state_ == State::start;
    state_ = State::done;
    if (first && !take_token('{')) return false;
    if (take_token('}')) {
      skip_space();
      sound_ = at_ == end_;
      return false;
    }
    if ((!first && !take_token(',')) || !take_key(key)) return false;
    skip_space();
    value.data = at_;
    if (!take_value()) return false;
    value.size = static_cast<size_t>(at_ - value.data);
    state_ = State::inside;
    return true;
  }

  bool is_sound() const { return sound_; }

 private:
  enum class State : uint8_t { start, inside, done };

  // 0 at the end, which is valid nowhere.
  uint8_t peek() const { return at_ == end_ ? 0 : static_cast<uint8_t>(*at_); }

  bool take_between(uint32_t low, uint32_t high) {
    if (peek() < low || peek() > high) return false;
    ++at_;
    return true;
  }

  bool take(char character) { return take_between(static_cast<uint8_t>(character), static_cast<uint8_t>(character)); }

  bool take_any(const char* characters) {
    if (peek() == 0 || strchr(characters, *at_) == nullptr) return false;
    ++at_;
    return true;
  }

  void skip_space() {
    while (take_any(" \t\r\n")) {
    }
  }

  bool take_token(char character) {
    skip_space();
    return take(character);
  }

  bool take_text(const char* text) {
    while (*text != 0 && take(*text)) ++text;
    return *text == 0;
  }

  bool take_digits() {
    const char* start = at_;
    while (take_between('0', '9')) {
    }
    return at_ != start;
  }

  bool take_number() {
    take('-');
    if (!(take('0') || take_digits()) || (take('.') && !take_digits())) return false;
    if (!take_any("eE")) return true;
    take_any("+-");
    return take_digits();
  }

  // After a backslash. `half` becomes 1 for the first half of a surrogate pair and 2 for the second.
  bool take_escape(uint32_t& half) {
    if (!take('u')) return take_any("\"\\/bfnrt");
    const char* code = at_;
    for (int i = 0; i < 4; ++i) {
      if (!take_any("0123456789abcdefABCDEF")) return false;
    }
    if ((code[0] | 0x20) == 'd' && code[1] >= '8') half = (code[1] | 0x20) < 'c' ? 1 : 2;
    return true;
  }

  // One that is no control character.
  bool take_character() {
    if (peek() < 0x80) return take_between(0x20, 0x7F);
    const size_t length = detail::utf8_length(reinterpret_cast<const uint8_t*>(at_), static_cast<size_t>(end_ - at_));
    at_ += length;
    return length != 0;
  }

  bool take_string() {
    if (!take('"')) return false;
    uint32_t before = 0;
    while (!take('"')) {
      uint32_t half = 0;
      if (!(take('\\') ? take_escape(half) : take_character()) || (before == 1) != (half == 2)) return false;
      before = half;
    }
    return before != 1;
  }

  bool take_key(JsonText& key) {
    skip_space();
    key.data = at_;
    if (!take_string()) return false;
    key.size = static_cast<size_t>(at_ - key.data);
    return take_token(':');
  }

  bool take_scalar() {
    const uint8_t first = peek();
    if (first == '"') return take_string();
    if (first < 'a') return take_number();
    return take_text(first == 't' ? "true" : first == 'f' ? "false" : "null");
  }

  // No recursion: `open` holds one bit for each open bracket, 1 for an object, under a leading 1.
  bool take_value() {
    uint32_t open = 1;
    for (;;) {
      const bool object = take_token('{');
      bool more = object || take('[');
      if (more) {
        open = open << 1 | (object ? 1 : 0);
        if (open >> max_json_depth != 0) return false;
      } else if (!take_scalar()) {
        return false;
      }
      while (open > 1 && take_token((open & 1) != 0 ? '}' : ']')) {
        open >>= 1;
        more = false;
      }
      if (open == 1) return true;
      JsonText key;
      if ((!more && !take_token(',')) || ((open & 1) != 0 && !take_key(key))) return false;
    }
  }

  const char* at_;
  const char* end_;
  State state_ = State::start;
  bool sound_ = false;
};

inline bool is_json_object(const void* text, size_t size) {
  JsonScanner scanner(text, size);
  JsonText key;
  JsonText value;
  while (scanner.next(key, value)) {
  }
  return scanner.is_sound();
}

}  // namespace larder
