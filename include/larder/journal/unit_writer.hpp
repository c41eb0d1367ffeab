// Turns a run of bytes into verified programs of whole units, and keeps their checksum.
#pragma once

#include "../detail/crc32.hpp"
#include "../flash/region.hpp"
#include "words.hpp"

namespace larder {
namespace detail {

// The most bytes of one program, on flash whose unit is no larger.
constexpr uint32_t small_stage = 32;

class UnitWriter {
 public:
  // `staged` is aligned to 8, and holds a program's bytes.
  UnitWriter(const FlashRegion& region, uint8_t* staged)
      : region_(region), staged_(staged), capacity_(larger(small_stage, region.unit())) {}

  // Nothing is programmed unless all `size` bytes, which are whole units, are blank.
  void start(uint32_t offset, uint32_t size) {
    start_ = offset_ = offset;
    end_ = offset + size;
    limit_ = capacity_;
    count_ = crc_ = programmed_crc_ = 0;
    ok_ = region_.is_blank(offset, size);
  }

  // The program that holds the next `size` bytes ends with their last unit.
  void end_program_after(uint32_t size) { limit_ = smaller(capacity_, region_.whole_units(count_ + size)); }

  void start_checksum(uint32_t seed) { crc_ = seed; }
  uint32_t checksum() const { return crc_; }

  void put(const void* data, uint32_t size) {
    crc_ = crc32(crc_, data, static_cast<size_t>(size));
    for (const uint8_t* from = static_cast<const uint8_t*>(data); size > 0; --size) {
      staged_[count_++] = *from++;
      if (count_ == limit_) program();
    }
  }

  void put_word(uint32_t value) {
    uint8_t bytes[4];
    store32(bytes, value);
    put(bytes, sizeof bytes);
  }

  void put(char byte) { put(&byte, 1); }

  // Nothing more is programmed.
  void fail() { ok_ = false; }

  // True if all that was put is on the flash.
  bool finish() {
    while ((count_ & (region_.unit() - 1)) != 0) staged_[count_++] = region_.erased_value();
    if (count_ != 0) program();
    return ok_ && offset_ == end_ && region_.sync() && reads_back();
  }

  // Programs every bit of some blank units. Whatever a torn write has left in them unseen can then never show.
  bool charge(uint32_t offset, uint32_t size) {
    const uint8_t charged = static_cast<uint8_t>(~region_.erased_value());
    start(offset, size);
    end_program_after(1);  // so that a cut leaves the first unit whole, or the others untouched
    for (; size > 0; --size) put(&charged, 1);
    return finish();
  }

 private:
  void program() {
    ok_ = ok_ && count_ <= end_ - offset_ && region_.program(offset_, staged_, count_);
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
  uint32_t end_ = 0;
  uint32_t offset_ = 0;
  uint32_t limit_ = 0;
  uint32_t count_ = 0;
  uint32_t crc_ = 0;
  uint32_t programmed_crc_ = 0;
  bool ok_ = false;
};

}  // namespace detail
}  // namespace larder
