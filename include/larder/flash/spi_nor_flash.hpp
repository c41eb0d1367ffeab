// A flash driver for a serial NOR chip with sectors of 4 KiB, such as a W25Q, on the firmware's own SPI bus.
//
//   larder::SpiNorFlash flash(transfer, &bus);
#pragma once

#include "contract.hpp"
#include "spi_nor_chip.hpp"

namespace larder {

class SpiNorFlash {
 public:
  // Uses all of the chip. `context` is passed to `transfer`, which is first called by begin().
  explicit SpiNorFlash(SpiTransfer transfer, void* context = nullptr) : chip_(transfer, context) {}

  // Uses `size` bytes from `start`, or the rest of the chip if `size` is 0. Both must be multiples of 4 KiB.
  SpiNorFlash(SpiTransfer transfer, void* context, uint32_t start, uint32_t size)
      : chip_(transfer, context), start_(start), wanted_size_(size) {}

  // Identifies the chip, and unlocks one that locks itself at power-up. Reports no sectors if no usable chip answers,
  // or if the region is not whole sectors inside it, or is write-protected.
  FlashGeometry geometry() {
    const uint32_t chip_size = chip_.identify();
    const uint32_t rest = chip_size - detail::smaller(start_, chip_size);
    const bool fits = (start_ | wanted_size_) % sector_size == 0 && wanted_size_ <= rest;
    const uint32_t sectors = fits ? (wanted_size_ != 0 ? wanted_size_ : rest) / sector_size : 0;
    size_ = sectors * sector_size;
    refusal_ = chip_.refusal();
    if (refusal_ == nullptr && sectors == 0) refusal_ = "the region is not whole sectors of 4 KiB inside the chip";
    if (refusal_ == nullptr && !chip_.unlock(start_, start_ + size_)) {
      refusal_ = "the region is write-protected: clear the chip's protection bits, and check its WP pin";
      size_ = 0;
    }
    return FlashGeometry{sector_size, size_ / sector_size, 1, 0xFF};
  }

  // After begin() has returned bad_geometry, returns a sentence that says why the driver refused, or else null.
  // Protection that the chip's registers do not show gives flash_error, and this then names it too.
  const char* refusal() const {
    return refusal_ == nullptr && chip_.has_ignored_write()
               ? "the chip ignored a write: it is write-protected, or worn out"
               : refusal_;
  }

  bool read(uint32_t offset, void* out, size_t size) {
    if (!holds(offset, size)) return false;
    for (size_t done = 0, count = 0; done < size; done += count) {
      count = detail::smaller<size_t>(size - done, chunk_size);
      if (!chip_.read(address(offset, done), static_cast<uint8_t*>(out) + done, count)) return false;
    }
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size)) return false;
    for (size_t done = 0, count = 0; done < size; done += count) {
      count = detail::smaller(size - done, static_cast<size_t>(chunk_size - address(offset, done) % chunk_size));
      if (!chip_.program(address(offset, done), static_cast<const uint8_t*>(data) + done, count)) return false;
    }
    return true;
  }

  bool erase(uint32_t sector) {
    return holds(0, 0) && sector < size_ / sector_size && chip_.erase(start_ + sector * sector_size);
  }

 private:
  static constexpr uint32_t sector_size = detail::SpiNorChip::sector_size;
  static constexpr uint32_t chunk_size = detail::SpiNorChip::chunk_size;

  uint32_t address(uint32_t offset, size_t done) const { return start_ + offset + static_cast<uint32_t>(done); }

  bool holds(uint32_t offset, size_t size) {
    if (size_ == 0) geometry();
    return offset <= size_ && size <= size_ - offset;
  }

  detail::SpiNorChip chip_;
  const char* refusal_ = nullptr;
  uint32_t start_ = 0;
  uint32_t wanted_size_ = 0;
  uint32_t size_ = 0;
};

}  // namespace larder
