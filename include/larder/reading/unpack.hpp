// Makes a text again from a base of the same shape, and the differences of its values from the base's.
//
// Each value starts with a code of 4 bits:
//
//   0 to 12   a number whose difference has that many bits. They follow, but for the leading one.
//             A 0 also stands for any text that is the base's
//   13        the same, and 6 bits say how many more than 13 there are
//   14        a number with other decimals than the base's. 2 bits say: one fewer, one more, two fewer, or as many as
//             the next 5 bits say. A code from 0 to 13 follows
//   15        text. 6 bits say how much of the base's it starts with. The rest follows, and a zero byte
//
// A difference is between the digits without the point, and is doubled, with the sign in its lowest bit.
#pragma once

#include "../detail/bytes.hpp"
#include "bits.hpp"
#include "tokens.hpp"

namespace larder {
namespace detail {

constexpr uint8_t code_long = 13;
constexpr uint8_t code_decimals = 14;
constexpr uint8_t code_text = 15;

// What follows code 14.
inline uint8_t read_decimals(BitReader& bits, uint8_t before) {
  const uint8_t change = bits.get(2);
  return change == 3 ? bits.get(5) : static_cast<uint8_t>((before + (change == 1 ? 1 : change == 0 ? -1 : -2)) & 31);
}

inline uint64_t read_difference(BitReader& bits, uint8_t code) {
  if (code == 0) return 0;
  uint64_t difference = 0;
  uint64_t bit = 1;
  for (int width = code < code_long ? code : smaller(code_long + bits.get(6), 64); --width > 0; bit <<= 1) {
    if (bits.get(1) != 0) difference |= bit;
  }
  return unzigzag(difference | bit);
}

// If the value is a number, `last_decimals` becomes its decimals.
[[gnu::always_inline]] inline void unpack_value(const Token& base, BitReader& bits, JsonWriter& json,
                                                uint8_t& last_decimals) {
  uint8_t code = bits.get(4);
  if (code == 0 || code == code_text) {
    json.raw(base.text, code == 0 ? base.size : smaller<size_t>(bits.get(6), base.size));
    for (uint8_t byte = 0; code == code_text && (byte = bits.get(8)) != 0;) json.put(static_cast<char>(byte));
    return;
  }
  Number number;
  base.to_number(number);
  if (code == code_decimals) {
    number.rescale(read_decimals(bits, number.decimals));
    code = bits.get(4);
  }
  if (number.decimals != Number::word) last_decimals = number.decimals;
  number.digits += read_difference(bits, code);
  number.write(json);
}

// A base that `is_shape` has no values of its own. Each then counts as a zero with the decimals of the number before.
// False if `packed` ends too soon.
[[gnu::noinline]] inline bool unpack(ByteSource& base, ByteSource& packed, JsonWriter& json, bool is_shape = false) {
  uint8_t decimals = 0;
  BitReader bits(packed);
  Splitter splitter;
  Token token;
  while (base.has_more()) {
    const char* const shape = base.at();
    base.skip_to(splitter.end_of_shape(shape, base.end()));
    json.raw(shape, static_cast<size_t>(base.at() - shape));
    if (base.at() == base.end()) continue;
    token.read(base, splitter);
    if (is_shape) token.set_zero(decimals);
    unpack_value(token, bits, json, decimals);
  }
  return !bits.has_run_out();
}

}  // namespace detail
}  // namespace larder
