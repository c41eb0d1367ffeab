// Turns a run of bytes into programs of whole units.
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

  void put(const void* data, uint32_t size) {
    for (const uint8_t* from = static_cast<const uint8_t*>(data); size > 0; --size) {
      staged_[count_++] = *from++;
      if (count_ == limit_) program();
    }
  }

  // True if the driver reported no failure. What is really there is for the caller to check.
  bool finish() {
    while (count_ != region_.whole_units(count_)) staged_[count_++] = region_.erased_value();
    program();
    return ok_ && region_.sync();
  }

 private:
  void program() {
    ok_ = ok_ && (count_ == 0 || region_.program(offset_, staged_, static_cast<size_t>(count_)));
    offset_ += count_;
    count_ = 0;
    limit_ = max_program_size;
  }

  const FlashRegion& region_;
  uint32_t offset_;
  uint32_t limit_;
  uint32_t count_ = 0;
  bool ok_ = true;
  alignas(8) uint8_t staged_[max_program_size];
};

}  // namespace detail
}  // namespace larder
