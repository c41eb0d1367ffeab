// A flash driver over the caller's memory: battery-backed RAM, FRAM that is mapped, or an array in a test.
#pragma once

#include <string.h>

#include "contract.hpp"

namespace larder {

// The memory is used as it is found, so a journal in it survives for as long as the memory does.
class RamFlash {
 public:
  RamFlash(void* memory, size_t size, uint32_t sector_size = 4096)
      : memory_(static_cast<uint8_t*>(memory)),
        sector_size_(sector_size),
        sector_count_(sector_size == 0 ? 0 : static_cast<uint32_t>(size / sector_size)) {}

  FlashGeometry geometry() const { return FlashGeometry{sector_size_, sector_count_, 1, 0xFF}; }

  bool read(uint32_t offset, void* out, size_t size) const {
    if (!holds(offset, size)) return false;
    memcpy(out, memory_ + offset, size);
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size)) return false;
    memcpy(memory_ + offset, data, size);
    return true;
  }

  bool erase(uint32_t sector) {
    if (sector >= sector_count_) return false;
    memset(memory_ + static_cast<size_t>(sector) * sector_size_, 0xFF, static_cast<size_t>(sector_size_));
    return true;
  }

 private:
  bool holds(uint32_t offset, size_t size) const {
    const uint32_t total = sector_size_ * sector_count_;
    return offset <= total && size <= total - offset;
  }

  uint8_t* memory_;
  uint32_t sector_size_;
  uint32_t sector_count_;
};

}  // namespace larder
