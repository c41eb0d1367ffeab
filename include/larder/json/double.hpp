// Writes a double as a short decimal that reads back as the same double, using integers alone.
#pragma once

#include "float.hpp"

namespace larder {
namespace detail {

// 128 bits, the lowest word first. A double's powers of ten lose too much in 64.
struct Wide {
  uint32_t words[4];

  uint64_t low() const { return words[0] | uint64_t{words[1]} << 32; }

  void multiply(uint32_t factor) {
    uint64_t carry = 0;
    for (uint32_t& word : words) {
      carry += uint64_t{word} * factor;
      word = static_cast<uint32_t>(carry);
      carry >>= 32;
    }
  }

  void divide(uint32_t divisor) {
    uint64_t rest = 0;
    for (size_t i = 4; i-- > 0; rest %= divisor) {
      rest = rest << 32 | words[i];
      words[i] = static_cast<uint32_t>(rest / divisor);
    }
  }
};

// As to_decimal() does for a float.
inline Decimal double_to_decimal(uint64_t mantissa, int exponent) {
  const bool narrow_below = mantissa == uint64_t{1} << 52;
  Wide value = {{0, 0, static_cast<uint32_t>(mantissa), static_cast<uint32_t>(mantissa >> 32)}};
  Wide slack = {{0, uint32_t{1} << (narrow_below ? 30 : 31), 0, 0}};
  int tens = 0;
  for (exponent -= 64; exponent != 0 || (value.words[3] | value.words[2] | value.words[1] >> 31) != 0;) {
    const bool grows = exponent != 0 && value.words[3] >> 27 == 0;
    const uint32_t factor = exponent != 0 && grows == (exponent > 0) ? 2 : 10;
    grows ? value.multiply(factor) : value.divide(factor);
    grows ? slack.multiply(factor) : slack.divide(factor);
    (factor == 2 ? exponent : tens) += grows ? -1 : 1;
  }
  return Decimal{value.low(), slack.low() - 2, tens};  // less what the divisions lost
}

// `bits` is an IEEE 754 double. JSON has no NaN or infinity, so those are null.
inline void write_double(JsonWriter& writer, uint64_t bits) {
  const int biased = static_cast<int>((bits >> 52) & 0x7FF);
  const uint64_t mantissa = (bits & ((uint64_t{1} << 52) - 1)) | (biased == 0 ? 0 : uint64_t{1} << 52);
  if (biased == 0x7FF || mantissa == 0) {
    writer.raw(biased == 0 ? "0" : "null");
    return;
  }
  write_shortest(writer, bits >> 63 != 0, double_to_decimal(mantissa, (biased == 0 ? 1 : biased) - 1075));
}

}  // namespace detail
}  // namespace larder
