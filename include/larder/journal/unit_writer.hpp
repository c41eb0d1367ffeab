// Turns a run of bytes into verified programs of whole units, and keeps their checksum.
#pragma once

#include "../flash/region.hpp"
#include "entry.hpp"

namespace larder {
namespace detail {

// The units that hold the first head_size bytes are programmed by themselves. So a write that a power cut left looking
// blank has touched those units and no others, and the mark that follows every mount covers them.
class UnitWriter {
 public:
  UnitWriter(const FlashRegion& region, uint32_t offset)
      : region_(region), offset_(offset), limit_(region.whole_units(head_size)) {}

  void start_checksum(uint32_t seed) { crc_ = seed; }

  void put(const void* data, uint32_t size) {
    crc_ = crc32(crc_, data, static_cast<size_t>(size));
    for (const uint8_t* from = static_cast<const uint8_t*>(data); size > 0; --size) {
      staged_[count_++] = *from++;
      if (count_ == limit_) program();
    }
  }

  // Puts the `size` bytes of a struct of words.
  void put_words(const void* words, uint32_t size) {
    for (const uint8_t* from = static_cast<const uint8_t*>(words); size > 0; size -= 4, from += 4) {
      uint32_t value = 0;
      memcpy(&value, from, sizeof value);
      convert_words(&value, sizeof value);
      put(&value, sizeof value);
    }
  }

  void put_checksum() { put_words(&crc_, crc_size); }

  // Fills the last unit with `padding`. True if all that was put is on the flash.
  bool finish(uint8_t padding) {
    while (count_ != region_.whole_units(count_)) staged_[count_++] = padding;
    program();
    return ok_ && region_.sync();
  }

 private:
  void program() {
    ok_ = ok_ && (count_ == 0 || region_.program(offset_, staged_, count_));
    offset_ += count_;
    count_ = 0;
    limit_ = max_program_size;
  }

  const FlashRegion& region_;
  uint32_t offset_;
  uint32_t limit_;
  uint32_t count_ = 0;
  uint32_t crc_ = 0;
  bool ok_ = true;
  alignas(8) uint8_t staged_[max_program_size];
};

}  // namespace detail
}  // namespace larder
