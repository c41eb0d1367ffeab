// Numbers of a few bits, packed into bytes from the lowest bit up.
#pragma once

#include <stdint.h>

#include "../byte_sink.hpp"
#include "../byte_source.hpp"

namespace larder {
namespace detail {

class BitWriter {
 public:
  explicit BitWriter(ByteSink& bytes) : bytes_(bytes) {}

  // `value` has no more than `width` bits, and those are 8 at most.
  void put(uint32_t value, uint32_t width) {
    held_ |= value << count_;
    count_ += width;
    if (count_ < 8) return;
    const char byte = static_cast<char>(held_);
    held_ >>= 8;
    count_ -= 8;
    bytes_.put(byte);
  }

  // Fills the last byte with zeros.
  void finish() { put(0, 7); }

 private:
  ByteSink& bytes_;
  uint32_t held_ = 0;
  uint32_t count_ = 0;
};

class BitReader {
 public:
  explicit BitReader(ByteSource& bytes) : bytes_(bytes) {}

  // Past the end there are only zeros.
  bool has_run_out() const { return has_run_out_; }

  // `width` is 8 at most.
  uint8_t get(uint32_t width) {
    if (count_ < width) {
      const int byte = bytes_.get();
      has_run_out_ = byte == end_of_bytes;
      if (!has_run_out_) held_ |= static_cast<uint32_t>(byte) << count_;
      count_ += 8;
    }
    const uint32_t value = held_ & ((1U << width) - 1);
    held_ >>= width;
    count_ -= width;
    return static_cast<uint8_t>(value);
  }

 private:
  ByteSource& bytes_;
  uint32_t held_ = 0;
  uint32_t count_ = 0;
  bool has_run_out_ = false;
};

}  // namespace detail
}  // namespace larder
