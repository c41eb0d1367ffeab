// Numbers of any width, packed into bytes from the lowest bit up.
#pragma once

#include <stdint.h>

#include "../byte_sink.hpp"
#include "../byte_source.hpp"

namespace larder {
namespace detail {

class BitWriter {
 public:
  explicit BitWriter(ByteSink& bytes) : bytes_(bytes) {}

  void put(uint64_t value, uint8_t width) {
    for (; width > 0; --width, value >>= 1) {
      byte_ = static_cast<uint8_t>(byte_ | (value & 1) << count_);
      if (++count_ == 8) finish();
    }
  }

  // Fills the last byte with zeros.
  void finish() {
    if (count_ != 0) bytes_.put(static_cast<char>(byte_));
    byte_ = count_ = 0;
  }

 private:
  ByteSink& bytes_;
  uint8_t byte_ = 0;
  uint8_t count_ = 0;
};

class BitReader {
 public:
  explicit BitReader(ByteSource& bytes) : bytes_(bytes) {}

  // Past the end there are only zeros.
  bool has_run_out() const { return has_run_out_; }

  uint64_t get(uint8_t width) {
    uint64_t value = 0;
    for (uint8_t i = 0; i < width; ++i, --count_) {
      if (count_ == 0) refill();
      value |= static_cast<uint64_t>(byte_ & 1) << i;
      byte_ = static_cast<uint8_t>(byte_ >> 1);
    }
    return value;
  }

  uint8_t get_small(uint8_t width) { return static_cast<uint8_t>(get(width)); }

 private:
  void refill() {
    const int byte = bytes_.get();
    has_run_out_ = byte == end_of_bytes;
    byte_ = static_cast<uint8_t>(has_run_out_ ? 0 : byte);
    count_ = 8;
  }

  ByteSource& bytes_;
  uint8_t byte_ = 0;
  uint8_t count_ = 0;
  bool has_run_out_ = false;
};

}  // namespace detail
}  // namespace larder
