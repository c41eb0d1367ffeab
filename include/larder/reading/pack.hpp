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

  void put(const char* at, size_t count) {
    for (const char* const end = at + count; at != end;) {
      const char* const stop = splitter_.pass(at, end, is_in_value_);
      if (!is_in_value_) write(at, static_cast<size_t>(stop - at));
      if ((at = stop) == end) return;
      is_in_value_ = !is_in_value_;
      if (is_in_value_) write(*at == '"' ? at : "0", 1);
    }
  }

  uint32_t checksum() const { return crc_; }

 private:
  void write(const char* bytes, size_t count) {
    shape_.put(bytes, count);
    crc_ = crc32(crc_, bytes, count);
  }

  ByteSink& shape_;
  uint32_t crc_;
  Splitter splitter_;
  bool is_in_value_ = false;
};

class Packer {
 public:
  // With an empty base, the text is packed against its own shape.
  Packer(ByteSource& base, ByteSink& packed) : has_base_(base.has_more()), base_(base), bits_(packed) {
    value_.size = 0;
  }

  // The pieces together are a JSON object.
  void put(const char* at, size_t count) {
    for (const char* const end = at + count; at != end && is_same_shape_;) {
      const char* const stop = splitter_.pass(at, end, is_in_value_);
      is_in_value_ ? add_to_value(at, stop) : match_shape(at, stop);
      if ((at = stop) == end) return;
      is_in_value_ ? end_value() : begin_value();
    }
  }

  // False if the text has another shape than the base.
  bool finish() {
    bits_.finish();
    return is_same_shape_ && !is_in_value_ && !base_.has_more();
  }

 private:
  void match_shape(const char* at, const char* end) {
    while (at != end && has_base_ && (is_same_shape_ = base_.has_more())) {
      const size_t count = static_cast<size_t>(smaller(end - at, base_.end() - base_.at()));
      if (!(is_same_shape_ = memcmp(at, base_.at(), count) == 0)) return;
      base_.skip_to(base_.at() + count);
      at += count;
    }
  }

  void begin_value() {
    is_in_value_ = true;
    is_long_ = false;
    before_value_ = splitter_;
    value_.size = 0;
  }

  void add_to_value(const char* at, const char* end) {
    at = value_.add(at, end);
    if (at == end) return;
    const bool was_long = is_long_;
    is_long_ = true;
    if (!was_long) put_value();
    put_bytes(at, end);
  }

  void end_value() {
    is_in_value_ = false;
    is_long_ ? bits_.put(0, 8) : put_value();
  }

  void put_bytes(const char* at, const char* end) {
    for (; at != end; ++at) bits_.put(static_cast<uint8_t>(*at), 8);
  }

  // Of a long value, this writes only the start.
  [[gnu::noinline]] void put_value() {
    Token base;
    base.read(base_, before_value_);
    if (!has_base_) base.set_zero(decimals_);
    if (base.size == 0) is_same_shape_ = false;
    if (!is_same_shape_) return;
    const size_t most = smaller(base.size, value_.size);
    size_t shared = 0;
    while (shared < most && base.text[shared] == value_.text[shared]) ++shared;
    if (!is_long_ && shared == base.size && shared == value_.size) return bits_.put(0, 4);
    Number number;
    if (value_.to_number(number)) return put_number(number, base);
    bits_.put(code_text, 4);
    bits_.put(static_cast<uint32_t>(shared), 6);
    put_bytes(value_.text + shared, value_.text + value_.size);
    if (!is_long_) bits_.put(0, 8);
  }

  [[gnu::always_inline]] void put_number(const Number& number, const Token& base) {
    Number from;
    base.to_number(from);
    const int change = number.decimals - from.decimals;
    from.rescale(number.decimals);
    uint64_t difference = zigzag(number.digits - from.digits);
    // A bare code of 0 would mean the base's text, which this is not.
    if (change != 0 || difference == 0) {
      const uint32_t short_form = change == -1 ? 0 : change == 1 ? 1 : change == -2 ? 2 : 3;
      bits_.put(code_decimals | short_form << 4, 6);
      if (short_form == 3) bits_.put(number.decimals, 5);
    }
    if (number.decimals != Number::word) decimals_ = number.decimals;
    uint32_t width = 0;
    for (uint64_t rest = difference; rest != 0; rest >>= 1) ++width;
    bits_.put(smaller<uint32_t>(width, code_long), 4);
    if (width >= code_long) bits_.put(width - code_long, 6);
    for (; width > 1; --width, difference >>= 1) bits_.put(difference & 1, 1);
  }

  bool has_base_;
  bool is_same_shape_ = true;
  bool is_in_value_ = false;
  bool is_long_ = false;  // the value has outgrown its token, which has been written
  uint8_t decimals_ = 0;  // of the last number
  Splitter splitter_;
  Splitter before_value_;  // the base has had the same shape so far, so this serves for its value too
  ByteSource& base_;
  BitWriter bits_;
  Token value_;
};

}  // namespace detail
}  // namespace larder
