// Numbers that are short when they are small: seven bits to a byte, the lowest first, with the top bit set on all bytes
// but the last.
#pragma once

#include <stdint.h>

#include "../byte_sink.hpp"
#include "../byte_source.hpp"

namespace larder {
namespace detail {

inline void put_varint(ByteSink& sink, uint64_t number) {
  for (; number >= 0x80; number >>= 7) sink.put(static_cast<char>(number | 0x80));
  sink.put(static_cast<char>(number));
}

// It takes ten bytes at most, and ends with the source.
inline uint64_t read_varint(ByteSource& bytes) {
  uint64_t number = 0;
  for (uint64_t weight = 1; weight != 0; weight <<= 7) {
    const int byte = bytes.get();
    if (byte != end_of_bytes) number += static_cast<uint8_t>(byte & 0x7F) * weight;
    if (byte < 0x80) break;
  }
  return number;
}

// The lowest `size` bytes, the lowest first.
inline void put_fixed(ByteSink& sink, uint64_t number, uint8_t size) {
  for (; size > 0; --size, number >>= 8) sink.put(static_cast<char>(number));
}

// Reads bytes that are in memory.
class MemorySource final : public ByteSource {
 public:
  MemorySource(const void* bytes, size_t size) { hand_over(bytes, size); }

  // False once a read has gone past the end, or a varint has had more than ten bytes.
  bool is_sound() const { return is_sound_; }
  size_t left() const { return static_cast<size_t>(end() - at()); }

  uint64_t fixed(uint8_t size) {
    uint64_t number = 0;
    for (uint8_t i = 0; i < size; ++i) number |= uint64_t{static_cast<uint8_t>(get())} << 8 * i;
    return number;
  }

  uint64_t varint() {
    const uint64_t number = read_varint(*this);
    if (is_sound_ && static_cast<uint8_t>(at()[-1]) >= 0x80) fetch();
    return is_sound_ ? number : 0;
  }

 private:
  bool fetch() override {
    skip_to(end());
    return is_sound_ = false;
  }

  bool is_sound_ = true;
};

}  // namespace detail
}  // namespace larder
