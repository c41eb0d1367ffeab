// Turns a run of bytes into verified programs of whole units, and keeps their checksum.
#pragma once

#include "../flash/region.hpp"
#include "entry.hpp"

namespace larder {
namespace detail {

enum class Padding : uint8_t { blank = 0, charged = 0xFF };

// The units that hold the first head_size bytes are programmed by themselves. So a write that a power cut left looking
// blank has touched those units and no others, and the mark that follows every mount covers them.
class UnitWriter {
 public:
  // `staged` is aligned to 8, and its `capacity` is whole units.
  UnitWriter(const FlashRegion& region, uint8_t* staged, uint32_t capacity)
      : region_(region), staged_(staged), capacity_(capacity) {}

  // Nothing is programmed unless all `size` bytes, which are whole units, are blank.
  void start(uint32_t offset, uint32_t size) {
    start_ = offset_ = offset;
    limit_ = region_.whole_units(head_size);
    crc_ = programmed_crc_ = 0;
    ok_ = region_.is_blank(offset, size);
  }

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
    if (is_little_endian()) return put(words, size);
    for (const uint8_t* from = static_cast<const uint8_t*>(words); size > 0; size -= 4, from += 4) {
      uint32_t value = 0;
      memcpy(&value, from, sizeof value);
      convert_words(&value, sizeof value);
      put(&value, sizeof value);
    }
  }

  void put_word(uint32_t value) { put_words(&value, sizeof value); }
  void put_checksum() { put_word(crc_); }

  // True if all that was put is on the flash.
  bool finish(Padding padding) {
    const uint8_t filler = static_cast<uint8_t>(region_.erased_value() ^ static_cast<uint8_t>(padding));
    while ((count_ & (region_.unit() - 1)) != 0) staged_[count_++] = filler;
    if (count_ != 0) program();
    return ok_ && region_.sync() && reads_back();
  }

 private:
  void program() {
    ok_ = ok_ && region_.program(offset_, staged_, count_);
    programmed_crc_ = crc32(programmed_crc_, staged_, static_cast<size_t>(count_));
    offset_ += count_;
    count_ = 0;
    limit_ = capacity_;
  }

  // Only at the end, so that a driver with a cache can make one write of all the programs.
  bool reads_back() {
    uint32_t crc = 0;
    for (uint32_t at = start_; at < offset_; at += capacity_) {
      const size_t size = static_cast<size_t>(smaller(capacity_, offset_ - at));
      if (!region_.read(at, staged_, size)) return false;
      crc = crc32(crc, staged_, size);
    }
    return crc == programmed_crc_;
  }

  const FlashRegion& region_;
  uint8_t* staged_;
  uint32_t capacity_;
  uint32_t start_ = 0;
  uint32_t offset_ = 0;
  uint32_t limit_ = 0;
  uint32_t count_ = 0;
  uint32_t crc_ = 0;
  uint32_t programmed_crc_ = 0;
  bool ok_ = false;
};

}  // namespace detail
}  // namespace larder
