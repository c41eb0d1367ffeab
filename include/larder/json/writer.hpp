// A byte sink with the calls that write JSON.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../byte_sink.hpp"

namespace larder {

class JsonWriter : public ByteSink {
 public:
  JsonWriter(char* buffer, size_t capacity) : ByteSink(buffer, capacity) {}

  // Goes on from where `sink` is. To have the sink follow, rewind it to this writer's size.
  explicit JsonWriter(const ByteSink& sink) : ByteSink(sink) {}

  [[gnu::noinline]] JsonWriter& put(char character) {
    ByteSink::put(character);
    return *this;
  }

  // Text that is JSON already.
  JsonWriter& raw(const char* text) { return raw(text, strlen(text)); }

  JsonWriter& raw(const char* text, size_t size) {
    ByteSink::put(text, size);
    return *this;
  }

  // UTF-8 text, quoted and escaped.
  JsonWriter& string(const char* text) {
    for (put('"'); *text != 0; ++text) escaped(*text);
    return put('"');
  }

  // One byte of a string.
  JsonWriter& escaped(char character) {
    const uint8_t byte = static_cast<uint8_t>(character);
    return needs_escape(byte) ? raw("\\u").hex(byte, 4) : put(character);
  }

  static constexpr bool needs_escape(uint8_t byte) { return byte < 0x20 || byte == '"' || byte == '\\'; }

  // `value` divided by ten to the power of `decimals`.
  JsonWriter& number(uint64_t value, size_t decimals = 0) {
    char text[21];
    char* const end = text + sizeof text;
    char* at = end;
    size_t digits = 0;
    for (; value != 0; value /= 10, ++digits) {
      if (digits == decimals && digits != 0) *--at = '.';
      *--at = static_cast<char>('0' + value % 10);
    }
    if (digits <= decimals) raw("0.", decimals == 0 ? 1 : 2);
    for (; digits < decimals; ++digits) put('0');
    return raw(at, static_cast<size_t>(end - at));
  }

  // The same for a number that may be negative.
  JsonWriter& signed_number(int64_t value, size_t decimals = 0) {
    const uint64_t bits = static_cast<uint64_t>(value);
    return (value < 0 ? put('-') : *this).number(value < 0 ? 0 - bits : bits, decimals);
  }

  // `before`, which is JSON already, then a number. Most of every message is made of these.
  JsonWriter& member(const char* before, uint32_t value) { return raw(before).number(value); }

  [[gnu::noinline]] JsonWriter& hex(uint32_t value, size_t digits = 8) {
    while (digits-- > 0) put("0123456789abcdef"[(value >> (4 * digits)) & 15]);
    return *this;
  }

  JsonWriter& base64(const uint8_t* bytes, size_t size) {
    for (size_t i = 0; i < size; i += 3) {
      uint32_t group = 0;
      for (size_t k = 0; k < 3; ++k) group = group << 8 | (i + k < size ? bytes[i + k] : 0U);
      for (size_t k = 0; k < 4; ++k, group <<= 6) put(i + k <= size ? base64_digit((group >> 18) & 63) : '=');
    }
    return *this;
  }

 private:
  static char base64_digit(uint32_t value) {
    if (value >= 62) return value == 62 ? '+' : '/';
    return static_cast<char>(value < 26 ? 'A' + value : value < 52 ? 'a' + value - 26 : '0' + value - 52);
  }
};

}  // namespace larder
