// Writes a float as a short decimal that reads back as the same float, using integers alone.
#pragma once

#include "writer.hpp"

namespace larder {
namespace detail {

// value * 10^exponent. Anything nearer to it than `slack` reads back as the same number.
struct Decimal {
  uint64_t value;
  uint64_t slack;
  int exponent;
};

// Trades each power of two for powers of ten, keeping at least 55 significant bits.
inline Decimal to_decimal(uint32_t mantissa, int exponent) {
  const bool narrow_below = mantissa == 0x800000;
  Decimal decimal = {uint64_t{mantissa} << 32, uint64_t{1} << (narrow_below ? 30 : 31), 0};
  for (exponent -= 32; exponent != 0;) {
    const bool has_room = decimal.value >> 59 == 0;
    const uint32_t factor = has_room == (exponent > 0) ? 2 : 10;
    decimal.value = has_room ? decimal.value * factor : decimal.value / factor;
    decimal.slack = has_room ? decimal.slack * factor : decimal.slack / factor;
    (factor == 2 ? exponent : decimal.exponent) += has_room ? -1 : 1;
  }
  decimal.slack -= decimal.slack >> 16;  // far more than the divisions lost
  return decimal;
}

// With the fewest digits that stay within the slack.
inline void write_shortest(JsonWriter& writer, bool is_negative, const Decimal& exact) {
  uint64_t digits = exact.value;
  int exponent = exact.exponent;
  for (uint64_t place = 10; digits > 9; place *= 10, ++exponent) {
    const uint64_t rest = exact.value % place;
    const bool up = rest > place / 2;
    if ((up ? place - rest : rest) >= exact.slack) break;
    digits = exact.value / place + (up ? 1 : 0);
  }
  if (is_negative) writer.put('-');
  for (; exponent > 0 && exponent < 10 && digits >> 60 == 0; --exponent) digits *= 10;
  const bool plain = exponent <= 0 && exponent > -15;
  writer.number(digits, plain ? static_cast<size_t>(-exponent) : 0);
  if (!plain) writer.member(exponent < 0 ? "e-" : "e", static_cast<uint32_t>(exponent < 0 ? -exponent : exponent));
}

// `bits` is an IEEE 754 single. JSON has no NaN or infinity, so those are null.
inline void write_float(JsonWriter& writer, uint32_t bits) {
  const int biased = static_cast<int>((bits >> 23) & 0xFF);
  const uint32_t mantissa = (bits & 0x7FFFFF) | (biased == 0 ? 0 : uint32_t{0x800000});
  if (biased == 0xFF || mantissa == 0) {
    writer.raw(biased == 0 ? "0" : "null");
    return;
  }
  write_shortest(writer, bits >> 31 != 0, to_decimal(mantissa, (biased == 0 ? 1 : biased) - 150));
}

}  // namespace detail
}  // namespace larder
