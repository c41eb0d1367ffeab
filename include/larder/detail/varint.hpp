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

// `next_byte` returns what ByteSource::get() does. The number is whole unless the last byte that it gave is 0x80 or
// more.
template <class NextByte>
uint64_t read_varint(NextByte next_byte) {
  uint64_t number = 0;
  for (uint32_t shift = 0; shift < 64; shift += 7) {
    const int byte = next_byte();
    if (byte != end_of_bytes) number |= (static_cast<uint64_t>(byte) & 0x7F) << shift;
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
  MemorySource(const void* bytes, size_t size) : at_(static_cast<const uint8_t*>(bytes)), left_(size) {}

  // False once a read has gone past the end, or a varint has had more than ten bytes.
  bool is_sound() const { return is_sound_; }
  size_t left() const { return left_; }

  int get() override {
    is_sound_ = is_sound_ && left_ != 0;
    if (!is_sound_) return end_of_bytes;
    --left_;
    return *at_++;
  }

  uint64_t fixed(uint8_t size) {
    uint64_t number = 0;
    for (uint8_t i = 0; i < size; ++i) number |= uint64_t{static_cast<uint8_t>(get())} << 8 * i;
    return number;
  }

  uint64_t varint() {
    int last = 0;
    const uint64_t number = read_varint([this, &last] { return last = get(); });
    is_sound_ = is_sound_ && last < 0x80;
    return is_sound_ ? number : 0;
  }

 private:
  const uint8_t* at_;
  size_t left_;
  bool is_sound_ = true;
};

}  // namespace detail
}  // namespace larder
