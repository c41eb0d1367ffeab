// Tells UTF-8 from other bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

// The bytes of the character at `text`, if it has several and is no overlong form, no surrogate, and not past U+10FFFF.
// Otherwise 0. `size` is not 0.
inline size_t utf8_length(const uint8_t* text, size_t size) {
  const uint8_t lead = text[0];
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || length > size) return 0;
  if (text[1] < (lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80)) return 0;
  if (text[1] > (lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF)) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
  }
  return length;
}

}  // namespace detail
}  // namespace larder
