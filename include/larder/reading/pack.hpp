// Packs a JSON text as its differences from a base, while the text is being written. unpack.hpp gives the codes.
#pragma once

#include "../detail/crc32.hpp"
#include "unpack.hpp"

namespace larder {
namespace detail {

// Writes a text's shape, which is the text with "" for each value that is a string, and 0 for any other.
class ShapeWriter {
 public:
  explicit ShapeWriter(ByteSink& shape, uint32_t seed = 0) : shape_(shape), crc_(seed) {}

  void put(char character) {
    const bool was_in_value = is_in_value_;
    is_in_value_ = splitter_.is_value(character);
    if (is_in_value_ && was_in_value) return;
    if (is_in_value_ && character != '"') character = '0';
    shape_.put(character);
    crc_ = crc32(crc_, &character, 1);
  }

  uint32_t checksum() const { return crc_; }

 private:
  ByteSink& shape_;
  Splitter splitter_;
  bool is_in_value_ = false;
  uint32_t crc_;
};

class Packer {
 public:
  // With an empty base, the text is packed against its own shape.
  [[gnu::noinline]] Packer(ByteSource& base, ByteSink& packed)
      : base_(base), bits_(packed), has_base_(!base_.is_at_end()) {
    value_.size = 0;
  }

  // No character is zero, as in any JSON.
  void put(char character) {
    if (!splitter_.is_value(character)) {
      end_value();
      is_same_shape_ = is_same_shape_ && !base_.is_at_value() && base_.take_shape() == static_cast<uint8_t>(character);
      return;
    }
    if (value_.size == 0) is_same_shape_ = is_same_shape_ && base_.is_at_value();
    if (!value_.is_full()) {
      value_.text[value_.size++] = character;
      return;
    }
    if (!is_long_) put_value(true);
    is_long_ = true;
    bits_.put(static_cast<uint8_t>(character), 8);
  }

  // False if the text has another shape than the base.
  bool finish() {
    end_value();
    bits_.finish();
    return is_same_shape_ && base_.is_at_end();
  }

 private:
  void end_value() {
    if (is_long_) bits_.put(0, 8);
    if (!is_long_ && value_.size != 0) put_value(false);
    is_long_ = false;
    value_.size = 0;
  }

  // With `goes_on`, the caller writes the rest of the text.
  [[gnu::noinline]] void put_value(bool goes_on) {
    Token base;
    base_.take_value(base);
    if (!has_base_) base.set_zero(decimals_);
    uint8_t shared = 0;
    while (shared < smaller(base.size, value_.size) && base.text[shared] == value_.text[shared]) ++shared;
    Number number = Number();
    if (!goes_on && shared == base.size && shared == value_.size) return bits_.put(0, 4);
    if (!goes_on && value_.to_number(number)) return put_number(number, base);
    bits_.put(code_text, 4);
    bits_.put(shared, 6);
    for (; shared < value_.size; ++shared) bits_.put(static_cast<uint8_t>(value_.text[shared]), 8);
    if (!goes_on) bits_.put(0, 8);
  }

  [[gnu::always_inline]] void put_number(const Number& number, const Token& base) {
    Number from = Number();
    base.to_number(from);
    const uint64_t difference =
        zigzag(static_cast<uint64_t>(number.digits) - static_cast<uint64_t>(from.digits_for(number.decimals)));
    const int change = number.decimals - from.decimals;
    // A bare code of 0 would mean the base's text, which this is not.
    if (change != 0 || difference == 0) {
      const uint8_t short_form = change == -1 ? 0 : change == 1 ? 1 : change == -2 ? 2 : 3;
      bits_.put(code_decimals, 4);
      bits_.put(short_form, 2);
      if (short_form == 3) bits_.put(number.decimals, 5);
    }
    if (number.decimals != Number::word) decimals_ = number.decimals;
    uint8_t width = 0;
    while (width < 64 && difference >> width != 0) ++width;
    bits_.put(smaller(width, code_long), 4);
    if (width >= code_long) bits_.put(static_cast<uint8_t>(width - code_long), 6);
    if (width != 0) bits_.put(difference, static_cast<uint8_t>(width - 1));
  }

  TokenReader base_;
  BitWriter bits_;
  Splitter splitter_;
  Token value_;
  bool has_base_;
  uint8_t decimals_ = 0;  // of the last number
  bool is_long_ = false;  // the value has outgrown its token, which has been written
  bool is_same_shape_ = true;
};

}  // namespace detail
}  // namespace larder
