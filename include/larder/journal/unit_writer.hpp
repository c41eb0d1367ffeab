// Turns a run of bytes into verified programs of whole units, and keeps their checksum.
#pragma once

#include "sectors.hpp"

namespace larder {
namespace detail {

class UnitWriter {
 public:
  // `staged` is aligned to 8, and holds a program's bytes.
  UnitWriter(const Sectors& sectors, uint8_t* staged) : sectors_(sectors), staged_(staged) {}

  const Sectors& sectors() const { return sectors_; }

  void put(const void* data, size_t size) {
    crc_ = crc32(crc_, data, size);
    for (const uint8_t* from = static_cast<const uint8_t*>(data); size > 0; --size) {
      staged_[count_++] = *from++;
      if (count_ == limit_) program();
    }
  }

  // Nothing more is programmed.
  void fail() { ok_ = false; }

 protected:
  // `offset` is in the region. Nothing is programmed unless the units of all `size` bytes are blank.
  void start(uint32_t offset, uint32_t size) {
    size = sectors_.whole_units(size);
    start_ = offset_ = offset;
    end_ = offset + size;
    limit_ = sectors_.program_size();
    count_ = programmed_crc_ = 0;
    ok_ = sectors_.is_blank(offset, size);
  }

  // Of the next byte.
  uint32_t offset() const { return offset_ + count_; }

  // The program that holds the next `size` bytes ends with their last unit.
  void end_program_after(uint32_t size) {
    limit_ = smaller(sectors_.program_size(), sectors_.whole_units(count_ + size));
  }

  void start_checksum(uint32_t seed) { crc_ = seed; }
  uint32_t checksum() const { return crc_; }

  // True if all that was put is on the flash.
  bool finish() {
    while ((count_ & (sectors_.unit() - 1)) != 0) staged_[count_++] = sectors_.erased_value();
    if (count_ != 0) program();
    if (!ok_ || offset_ != end_ || !sectors_.sync()) return false;
    // Only now, so that a driver with a cache can make one write of all the programs.
    uint32_t crc = 0;
    for (uint32_t at = start_; at < end_; at += sectors_.program_size()) {
      const size_t size = static_cast<size_t>(smaller(sectors_.program_size(), end_ - at));
      if (!sectors_.read(at, staged_, size)) return false;
      crc = crc32(crc, staged_, size);
    }
    return crc == programmed_crc_;
  }

  // One whole write.
  [[gnu::noinline]] bool write_at(uint32_t offset, const void* data, size_t size) {
    start(offset, static_cast<uint32_t>(size));
    put(data, size);
    return finish();
  }

  // Programs every bit of some blank units. Whatever a torn write has left in them unseen can then never show.
  bool charge(uint32_t offset, uint32_t size) {
    start(offset, size);
    end_program_after(1);  // so that a cut leaves the first unit whole, or the others untouched
    for (const uint8_t charged = static_cast<uint8_t>(~sectors_.erased_value()); size > 0; --size) put(&charged, 1);
    return finish();
  }

 private:
  void program() {
    ok_ = ok_ && count_ <= end_ - offset_ && sectors_.program(offset_, staged_, count_);
    programmed_crc_ = crc32(programmed_crc_, staged_, static_cast<size_t>(count_));
    offset_ += count_;
    count_ = 0;
    limit_ = sectors_.program_size();
  }

  const Sectors& sectors_;
  uint8_t* staged_;
  bool ok_ = false;
  uint32_t start_ = 0;
  uint32_t end_ = 0;
  uint32_t offset_ = 0;  // of the staged bytes
  uint32_t limit_ = 0;   // of their count
  uint32_t count_ = 0;
  uint32_t crc_ = 0;
  uint32_t programmed_crc_ = 0;
};

}  // namespace detail
}  // namespace larder
