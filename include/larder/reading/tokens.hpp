// Splits JSON text into its shape and its values, a character at a time. The values are the numbers, true, false and
// null, and the strings that follow a colon. All the rest, white space too, is shape.
#pragma once

#include <string.h>

#include "../byte_source.hpp"
#include "../json/writer.hpp"

namespace larder {
namespace detail {

class Splitter {
 public:
  // A string's opening quote counts as part of it, so no value is empty, and two are never neighbours.
  bool is_value(char character) {
    if (state_ == State::string) {
      state_ = character == '\\' ? State::escape : character == '"' ? State::between : State::string;
      if (state_ == State::between) follows_colon_ = false;
    } else if (state_ == State::escape || character == '"') {
      state_ = State::string;
    } else {
      const bool is_space = character == ' ' || character == '\n' || character == '\r' || character == '\t';
      if (!is_space) follows_colon_ = character == ':';
      return !is_space && character != ':' && character != ',' && (character | 0x20) != '{' &&
             (character | 0x20) != '}';
    }
    return follows_colon_;
  }

 private:
  enum class State : uint8_t { between, string, escape };

  State state_ = State::between;
  bool follows_colon_ = false;
};

// A value that can be written again from these two, exactly as it was spelt.
struct Number {
  int64_t digits;    // without the point
  uint8_t decimals;  // or `word`

  static constexpr uint8_t max_digits = 18;
  static constexpr uint8_t word = 31;  // `digits` is 0 for null, 1 for true and 2 for false

  static const char* spelling(int64_t digits) { return digits == 0 ? "null" : digits == 1 ? "true" : "false"; }

  // The nearest with that many decimals, from which a difference is small. It only has to be the same each time.
  int64_t digits_for(uint8_t wanted) const {
    if (wanted != decimals && (wanted == word || decimals == word)) return 0;
    uint64_t scaled = static_cast<uint64_t>(digits);
    for (uint8_t has = decimals; has < wanted; ++has) scaled *= 10;
    for (uint8_t has = decimals; has > wanted; --has) scaled = static_cast<uint64_t>(static_cast<int64_t>(scaled) / 10);
    return static_cast<int64_t>(scaled);
  }

  void write(JsonWriter& json) const {
    decimals == word ? json.raw(spelling(digits)) : json.signed_number(digits, decimals);
  }
};

// The start of a value's text: all of any number, and of most strings.
struct Token {
  static constexpr uint8_t capacity = 40;

  char text[capacity];
  uint8_t size;

  bool is_full() const { return size == capacity; }

  void set_zero(uint8_t decimals) {
    size = static_cast<uint8_t>(JsonWriter(text, sizeof text).number(0, decimals).size());
  }

  // False for a string, and for a number that has an exponent, too many digits, or a sign on a zero.
  bool to_number(Number& number) const {
    number = Number{0, 0};
    if (size == 0 || text[0] == '"') return false;
    if (text[0] >= 'a') {
      number = Number{text[0] == 'n' ? 0 : text[0] == 't' ? 1 : 2, Number::word};
    } else if (!read_digits(number)) {
      return false;
    }
    // Whatever else could be odd about it shows when it is written again.
    char again[capacity];
    JsonWriter json(again, sizeof again);
    number.write(json);
    if (json.size() == size && memcmp(again, text, size) == 0) return true;
    number = Number{0, 0};
    return false;
  }

 private:
  bool read_digits(Number& number) const {
    int64_t digits = 0;
    uint8_t count = 0;
    uint8_t point = 0;
    for (uint8_t i = text[0] == '-' ? 1 : 0; i < size; ++i) {
      if (text[i] == '.') {
        point = i;
      } else if (text[i] < '0' || text[i] > '9' || ++count > Number::max_digits) {
        return false;
      } else {
        digits = digits * 10 + (text[i] - '0');
      }
    }
    number = Number{text[0] == '-' ? -digits : digits, static_cast<uint8_t>(point == 0 ? 0 : size - 1 - point)};
    return true;
  }
};

// Reads a text as characters of shape and whole values.
class TokenReader {
 public:
  explicit TokenReader(ByteSource& text) : text_(text) { advance(); }

  bool is_at_value() const { return is_value_; }
  bool is_at_end() const { return next_ == end_of_bytes; }

  int take_shape() {
    const int character = next_;
    advance();
    return character;
  }

  // What does not fit the token is skipped.
  void take_value(Token& token) {
    for (token.size = 0; is_value_; advance()) {
      if (!token.is_full()) token.text[token.size++] = static_cast<char>(next_);
    }
  }

 private:
  void advance() {
    next_ = text_.get();
    is_value_ = next_ != end_of_bytes && splitter_.is_value(static_cast<char>(next_));
  }

  ByteSource& text_;
  Splitter splitter_;
  int next_ = end_of_bytes;
  bool is_value_ = false;
};

}  // namespace detail
}  // namespace larder
