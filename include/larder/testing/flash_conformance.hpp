// Checks a flash driver against the contract in flash/contract.hpp. It is C++11 without a heap, like the device
// headers, so that it runs on the chip itself. IT ERASES THE DRIVER'S WHOLE REGION, and leaves it blank.
#pragma once

#include "../journal/reader.hpp"

namespace larder {
namespace testing {

class FlashConformance {
 public:
  template <class Flash>
  explicit FlashConformance(Flash& flash) : flash_(flash_port(flash)), region_(flash), geometry_(flash.geometry()) {}

  // Returns null if the driver conforms, or else a sentence about the first thing that is wrong with it.
  const char* run() const {
    if (region_.sector_count() < 2) return "geometry() is not supported, or has room for fewer than two sectors";
    if (geometry_.erased_value != 0xFF && geometry_.erased_value != 0) return "erased_value is not 0xFF or 0x00";
    const char* fault = erase_all();
    if (fault == nullptr) fault = fill_sectors();
    if (fault == nullptr) fault = read_at_any_alignment();
    if (fault == nullptr) fault = erase_one_by_one();
    if (fault == nullptr) fault = keep_a_journal();
    return fault == nullptr ? erase_all() : fault;
  }

 private:
  // Differs from sector to sector and from page to page, and is never blank.
  static uint8_t pattern(uint32_t offset) { return static_cast<uint8_t>(1 + (offset * 2654435761U >> 16) % 254); }

  uint32_t start_of(uint32_t sector) const { return sector * geometry_.sector_size; }

  // The first two and the last sector are filled; the others only begun, which is enough to show aliasing.
  uint32_t filled_size(uint32_t sector) const {
    return sector < 2 || sector + 1 == geometry_.sector_count ? geometry_.sector_size : region_.whole_units(16);
  }

  const char* erase(uint32_t sector) const {
    if (!flash_.ops->erase(flash_.driver, sector) || !region_.sync()) return "erase() or sync() failed";
    if (region_.is_blank(start_of(sector), geometry_.sector_size)) return nullptr;
    return "an erased sector is not blank: check sector_size, erased_value, and is_blank() on encrypted flash";
  }

  const char* erase_all() const {
    const char* fault = nullptr;
    for (uint32_t sector = 0; sector < geometry_.sector_count && fault == nullptr; ++sector) fault = erase(sector);
    return fault;
  }

  const char* program(uint32_t offset, uint32_t size) const {
    if (!region_.is_blank(offset, size)) return "program() changed other units: check program_size and sector_count";
    alignas(8) uint8_t data[max_program_size];
    for (uint32_t i = 0; i < size; ++i) data[i] = pattern(offset + i);
    if (!flash_.ops->program(flash_.driver, offset, data, static_cast<size_t>(size))) return "program() failed";
    if (!holds_pattern(offset, size)) return "programmed bytes do not read back: mind page boundaries and caches";
    return region_.is_blank(offset, size) ? "is_blank() is true of programmed units" : nullptr;
  }

  // In runs of one unit and of the most that a call may carry, which cross page boundaries.
  const char* fill_sectors() const {
    const char* fault = nullptr;
    for (uint32_t sector = 0; sector < geometry_.sector_count; ++sector) {
      for (uint32_t done = 0, turn = 0; done < filled_size(sector) && fault == nullptr; ++turn) {
        const uint32_t wanted = turn % 2 == 0 ? region_.unit() : max_program_size;
        const uint32_t size = detail::smaller(wanted, filled_size(sector) - done);
        fault = program(start_of(sector) + done, size);
        done += size;
      }
    }
    return fault;
  }

  const char* read_at_any_alignment() const {
    for (uint32_t turn = 0; turn < 20 * 20 * 4; ++turn) {
      const uint32_t offset = geometry_.sector_size - 10 + turn % 20;
      const size_t size = 1 + static_cast<size_t>(turn / 20 % 20);
      const size_t skip = 4 + static_cast<size_t>(turn / 400);
      alignas(8) uint8_t out[32] = {};
      if (!flash_.ops->read(flash_.driver, offset, out + skip, size)) return "read() fails at some offsets or sizes";
      for (size_t i = 0; i < sizeof out; ++i) {
        const uint8_t expected = i - skip < size ? pattern(offset + static_cast<uint32_t>(i - skip)) : 0;
        if (out[i] != expected) return "an unaligned read() gives wrong bytes, or writes outside its buffer";
      }
    }
    return nullptr;
  }

  const char* erase_one_by_one() const {
    const char* fault = nullptr;
    for (uint32_t sector = 0; sector < geometry_.sector_count && fault == nullptr; ++sector) {
      if (!holds_pattern(start_of(sector), filled_size(sector))) return "erase() or program() changed another sector";
      fault = erase(sector);
    }
    return fault;
  }

  // Twice round a ring of two sectors, with a mount before each reading.
  const char* keep_a_journal() const {
    uint8_t payload[100];
    const Reading reading = {0, 0, payload, sizeof payload};
    Journal journal;
    for (uint32_t seq = 1; journal.usage().erases < 3; ++seq) {
      if (!journal.begin(region_.slice(0, 2), 1) || journal.head() != seq - 1) return "a journal does not mount whole";
      journal.release(seq - 1);
      memset(payload, pattern(seq), sizeof payload);
      if (!journal.append(&reading)) return "a journal cannot append";
    }
    return nullptr;
  }

  bool holds_pattern(uint32_t offset, uint32_t size) const {
    uint8_t chunk[32];
    for (uint32_t done = 0; done < size; ++done) {
      const size_t count = static_cast<size_t>(detail::smaller<uint32_t>(size - done, sizeof chunk));
      if (done % sizeof chunk == 0 && !flash_.ops->read(flash_.driver, offset + done, chunk, count)) return false;
      if (chunk[done % sizeof chunk] != pattern(offset + done)) return false;
    }
    return true;
  }

  FlashPort flash_;
  FlashRegion region_;
  FlashGeometry geometry_;
};

// Erases the driver's whole region. Returns null if the driver conforms, or else a sentence about its first fault.
template <class Flash>
const char* check_flash_driver(Flash& flash) {
  return FlashConformance(flash).run();
}

}  // namespace testing
}  // namespace larder
