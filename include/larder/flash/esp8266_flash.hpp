// A flash driver for the ESP8266 Arduino core. It uses the area that the board's "Flash Size" setting keeps for a file
// system: the only one that neither the sketch, an update, EEPROM nor the Wi-Fi settings can grow into.
#pragma once

#include <Esp.h>
#include <flash_hal.h>
#include <string.h>

#include "../detail/bytes.hpp"
#include "contract.hpp"
#include "yield.hpp"

namespace larder {

class Esp8266Flash {
 public:
  // Uses the first `max_size` bytes of that area, so do not mount LittleFS or SPIFFS. If the setting has no such area,
  // or is for a larger chip than this one, begin() returns bad_geometry.
  explicit Esp8266Flash(uint32_t max_size = 0xFFFFFFFFU) : max_size_(max_size) {}

  FlashGeometry geometry() {
    // Addresses past the end of the chip wrap round, onto the sketch.
    const bool fits = FS_PHYS_ADDR + FS_PHYS_SIZE <= ESP.getFlashChipRealSize();
    size_ = fits ? detail::smaller<uint32_t>(max_size_, FS_PHYS_SIZE) / sector_size * sector_size : 0;
    return FlashGeometry{sector_size, size_ / sector_size, 4, 0xFF};
  }

  // The SDK reads whole words into an aligned buffer, and the core's byte-wise flashRead does not align the address.
  bool read(uint32_t offset, void* out, size_t size) {
    if (!prepare(offset, size)) return false;
    for (uint8_t* to = static_cast<uint8_t*>(out); size > 0;) {
      uint32_t words[16];
      const uint32_t skip = offset % 4;
      const size_t count = detail::smaller<size_t>(size, sizeof words - skip);
      if (!ESP.flashRead(FS_PHYS_ADDR + offset - skip, words, (skip + count + 3) / 4 * 4)) return false;
      memcpy(to, reinterpret_cast<const uint8_t*>(words) + skip, count);
      to += count;
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  // Writes one page at a time, because the core does not always split a write that crosses the end of a page.
  bool program(uint32_t offset, const void* data, size_t size) {
    if (!prepare(offset, size)) return false;
    for (uint32_t* from = static_cast<uint32_t*>(const_cast<void*>(data)); size > 0;) {  // not const before core 3.0
      const size_t count = detail::smaller<size_t>(size, page_size - offset % page_size);
      if (!ESP.flashWrite(FS_PHYS_ADDR + offset, from, count)) return false;
      from += count / 4;
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  bool erase(uint32_t sector) {
    return prepare(0, 0) && sector < size_ / sector_size && ESP.flashEraseSector(FS_PHYS_ADDR / sector_size + sector);
  }

 private:
  static constexpr uint32_t sector_size = 4096;
  static constexpr uint32_t page_size = 256;

  bool prepare(uint32_t offset, size_t size) {
    if (size_ == 0) geometry();
    detail::yield_if_due();
    return offset <= size_ && size <= size_ - offset;
  }

  uint32_t max_size_;
  uint32_t size_ = 0;
};

}  // namespace larder
