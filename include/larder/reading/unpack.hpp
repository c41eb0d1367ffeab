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

// If the value is a number, `last_decimals` becomes its decimals.
[[gnu::always_inline]] inline void unpack_value(const Token& base, BitReader& bits, JsonWriter& json,
                                                uint8_t& last_decimals) {
  uint8_t code = bits.get_small(4);
  if (code == 0 || code == code_text) {
    json.raw(base.text, code == 0 ? base.size : smaller(bits.get_small(6), base.size));
    for (uint8_t byte = 0; code == code_text && (byte = bits.get_small(8)) != 0;) json.put(static_cast<char>(byte));
    return;
  }
  Number from = Number();
  base.to_number(from);
  uint8_t decimals = from.decimals;
  if (code == code_decimals) {
    const uint8_t change = bits.get_small(2);
    decimals = change == 3 ? bits.get_small(5)
                           : static_cast<uint8_t>(decimals + (change == 1   ? 1
                                                              : change == 0 ? -1
                                                                            : -2)) &
                                 31;
    code = bits.get_small(4);
  }
  if (decimals != Number::word) last_decimals = decimals;
  const uint8_t width =
      code < code_long ? code : smaller<uint8_t>(static_cast<uint8_t>(code_long + bits.get_small(6)), 64);
  const uint64_t difference = width == 0 ? 0 : uint64_t{1} << (width - 1) | bits.get(static_cast<uint8_t>(width - 1));
  Number{static_cast<int64_t>(static_cast<uint64_t>(from.digits_for(decimals)) + unzigzag(difference)), decimals}.write(
      json);
}

// A base that `is_shape` has no values of its own. Each then counts as a zero with the decimals of the number before.
// False if `packed` ends too soon.
[[gnu::noinline]] inline bool unpack(ByteSource& base, ByteSource& packed, JsonWriter& json, bool is_shape = false) {
  uint8_t decimals = 0;
  BitReader bits(packed);
  Token token;
  for (TokenReader reader(base); !reader.is_at_end();) {
    if (reader.is_at_value()) {
      reader.take_value(token);
      if (is_shape) token.set_zero(decimals);
      unpack_value(token, bits, json, decimals);
    } else {
      json.put(static_cast<char>(reader.take_shape()));
    }
  }
  return !bits.has_run_out();
}

}  // namespace detail
}  // namespace larder
