// The format is made of little-endian 32-bit words. In RAM they are structs of words, converted in place.
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"

namespace larder {
namespace detail {

// A 64-bit integer as it is stored, the low word first.
struct WordPair {
  uint32_t low;
  uint32_t high;

  uint64_t value() const { return low | uint64_t{high} << 32; }
};

constexpr WordPair word_pair(uint64_t value) {
  return WordPair{static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)};
}

// The compiler knows the answer, so conversion costs a little-endian CPU no code.
inline bool is_little_endian() {
  const uint32_t one = 1;
  uint8_t first = 0;
  memcpy(&first, &one, 1);
  return first == 1;
}

// Turns the `size` bytes of a struct of words from this CPU's byte order to the format's, or back.
inline void convert_words(void* words, size_t size) {
  if (is_little_endian()) return;
  for (uint8_t* at = static_cast<uint8_t*>(words); size > 0; size -= 4, at += 4) {
    const uint32_t value = load32(at);
    memcpy(at, &value, sizeof value);
  }
}

}  // namespace detail
}  // namespace larder
