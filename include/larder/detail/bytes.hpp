// Integers as little-endian bytes, whatever the CPU's order and alignment, and small sums on them.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

// Not `min` and `max`: Arduino has macros of those names.
template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

// For counters that wrap, and are less than half their range apart.
constexpr bool is_before(uint32_t a, uint32_t b) { return (a - b) >> 31 != 0; }

// A signed difference as a number that is small if it is: doubled, and inverted if it is negative.
constexpr uint64_t zigzag(uint64_t difference) { return difference << 1 ^ (0 - (difference >> 63)); }
constexpr uint64_t unzigzag(uint64_t number) { return number >> 1 ^ (0 - (number & 1)); }

inline uint32_t load32(const uint8_t* from) {
  return uint32_t{from[0]} | uint32_t{from[1]} << 8 | uint32_t{from[2]} << 16 | uint32_t{from[3]} << 24;
}

inline uint64_t load64(const uint8_t* from) { return load32(from) | uint64_t{load32(from + 4)} << 32; }

inline void store32(uint8_t* to, uint32_t value) {
  for (size_t i = 0; i < 4; ++i, value >>= 8) to[i] = static_cast<uint8_t>(value);
}

inline void store64(uint8_t* to, uint64_t value) {
  store32(to, static_cast<uint32_t>(value));
  store32(to + 4, static_cast<uint32_t>(value >> 32));
}

}  // namespace detail
}  // namespace larder
