// Splits JSON text into its shape and its values. The values are the numbers, true, false and null, and the strings
// that follow a colon. All the rest, white space too, is shape.
#pragma once

#include <string.h>

#include "../byte_source.hpp"
#include "../detail/bytes.hpp"
#include "../json/writer.hpp"

namespace larder {
namespace detail {

// The text may come in pieces. Each call passes the characters of one sort, and returns where they end.
// A string's opening quote counts as part of it, so no value is empty, and two are never neighbours.
class Splitter {
 public:
  const char* end_of_shape(const char* at, const char* end) { return pass(at, end, false); }

  [[gnu::noinline]] const char* pass(const char* at, const char* end, bool values) {
    for (; at != end; ++at) {
      State next = State::between;
      bool is_value = false;
      if (state_ >= State::key) {
        if (state_ == (values ? State::string : State::key) && (at = end_of_plain(at, end)) == end) break;
        next = in_string(*at);
        is_value = next >= State::string;
      } else if (*at == '"') {
        is_value = state_ == State::after_colon;
        next = is_value ? State::string : State::key;
      } else if (*at == ':') {
        next = State::after_colon;
      } else if (is_space(*at)) {
        next = state_;
      } else {
        is_value = *at != ',' && (*at | 0x20) != '{' && (*at | 0x20) != '}';
      }
      if (is_value != values) break;
      state_ = next;
    }
    return at;
  }

 private:
  // A key is any string that follows no colon.
  enum class State : uint8_t { between, after_colon, key, key_escape, string, string_escape };

  static bool is_space(char c) { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); }

  static const char* end_of_plain(const char* at, const char* end) {
    while (at != end && *at != '"' && *at != '\\') ++at;
    return at;
  }

  State in_string(char character) const {
    const bool is_key = state_ < State::string;
    const State plain = is_key ? State::key : State::string;
    if (state_ != plain) return plain;
    if (character == '\\') return is_key ? State::key_escape : State::string_escape;
    return character == '"' ? State::between : plain;
  }

  State state_ = State::between;
};

// A value that can be written again from these two, exactly as it was spelt.
struct Number {
  uint64_t digits;   // without the point, in two's complement
  uint8_t decimals;  // or `word`

  static constexpr uint8_t max_digits = 18;
  static constexpr uint8_t word = 31;  // `digits` is 0 for null, 1 for true and 2 for false

  const char* spelling() const { return digits == 0 ? "null" : digits == 1 ? "true" : "false"; }

  // To the nearest with that many decimals, from which a difference is small. It only has to be the same each time.
  void rescale(uint8_t wanted) {
    if (wanted != decimals && (wanted == word || decimals == word)) digits = 0;
    for (; decimals < wanted; ++decimals) digits *= 10;
    for (; decimals > wanted; --decimals) digits = static_cast<uint64_t>(static_cast<int64_t>(digits) / 10);
  }

  void write(JsonWriter& json) const {
    decimals == word ? json.raw(spelling()) : json.signed_number(static_cast<int64_t>(digits), decimals);
  }
};

// The start of a value's text: all of any number, and of most strings.
struct Token {
  static constexpr size_t capacity = 40;

  size_t size;
  char text[capacity];

  // Returns where the bytes begin for which it has no room.
  const char* add(const char* at, const char* end) {
    const size_t count = smaller(static_cast<size_t>(end - at), capacity - size);
    memcpy(text + size, at, count);
    size += count;
    return at + count;
  }

  // The value that comes next, which is empty if shape does. What does not fit is skipped.
  void read(ByteSource& source, Splitter& splitter) {
    size = 0;
    while (source.has_more()) {
      const char* const start = source.at();
      source.skip_to(splitter.pass(start, source.end(), true));
      add(start, source.at());
      if (source.at() != source.end()) return;
    }
  }

  // `decimals` is below Number::word.
  [[gnu::noinline]] void set_zero(uint8_t decimals) {
    memset(text, '0', sizeof text);
    text[1] = '.';
    size = decimals == 0 ? 1U : decimals + 2U;
  }

  // False, and a zero, for what Number::write() would spell in another way: a string, an exponent, too many digits, a
  // needless zero or point, or a sign on a zero. The token is not empty.
  bool to_number(Number& number) const {
    if (text[0] >= 'a' ? read_word(number) : read_digits(number)) return true;
    number = Number{0, 0};
    return false;
  }

 private:
  bool read_word(Number& number) const {
    number = Number{text[0] == 'n' ? 0U : text[0] == 't' ? 1U : 2U, Number::word};
    return size == strlen(number.spelling()) && memcmp(text, number.spelling(), size) == 0;
  }

  bool read_digits(Number& number) const {
    const char* const end = text + size;
    const char* const first = text[0] == '-' ? text + 1 : text;
    const char* point = end;
    uint64_t digits = 0;
    for (const char* at = first; at != end; ++at) {
      const uint8_t digit = static_cast<uint8_t>(*at - '0');
      if (digit <= 9) {
        digits = digits * 10 + digit;
      } else if (*at == '.' && point == end && at + 1 != end) {
        point = at;
      } else {
        return false;
      }
    }
    number = Number{first == text ? digits : 0 - digits, static_cast<uint8_t>(point == end ? 0 : end - point - 1)};
    return point != first && (*first != '0' || point == first + 1) && (first == text || digits != 0) &&
           point - first + number.decimals <= Number::max_digits;
  }
};

}  // namespace detail
}  // namespace larder
