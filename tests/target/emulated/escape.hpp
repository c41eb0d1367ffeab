// Keeps a payload's bytes out of the way of the UART's lines: % and what is not printable become % and two letters.
#pragma once

#include <stddef.h>
#include <stdint.h>

template <class Put>
void escape(char byte, Put put) {
  const auto value = static_cast<uint8_t>(byte);
  if (value > ' ' && value < 0x7F && byte != '%') return put(byte);
  put('%');
  put(static_cast<char>('a' + (value >> 4)));
  put(static_cast<char>('a' + (value & 15)));
}

// In place. Returns the size.
inline size_t unescape(char* text) {
  size_t size = 0;
  for (const char* from = text; *from != 0; ++from) {
    const bool is_escaped = from[0] == '%' && from[1] != 0 && from[2] != 0;
    text[size++] = is_escaped ? static_cast<char>((from[1] - 'a') * 16 + (from[2] - 'a')) : *from;
    if (is_escaped) from += 2;
  }
  return size;
}
