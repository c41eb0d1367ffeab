// A flash driver for sectors of the chip that an RP2040 runs its program from, over the Pico SDK.
// Link hardware_flash and pico_flash.
//
//   larder::Rp2040Flash flash(1536 * 1024, 256 * 1024);
//
// No code can run from that chip while it is written. So each write goes through the SDK's flash_safe_execute, which
// turns interrupts off and parks the other core. That core must have called flash_safe_execute_core_init().
#pragma once

#include <hardware/flash.h>
#include <pico/flash.h>
#include <string.h>

#include "../detail/bytes.hpp"
#include "contract.hpp"

#if defined(PICO_RP2350) && PICO_RP2350
#error "Rp2040Flash is not for the RP2350, whose flash addresses can be translated"
#elif PICO_NO_FLASH
#error "Rp2040Flash needs a program that boots from flash, not a no_flash binary"
#endif

namespace larder {
namespace detail {

extern const char rp2040_program_end[] __asm__("__flash_binary_end");  // from the SDK's linker scripts

}  // namespace detail

class Rp2040Flash {
 public:
  // Uses `size` bytes, from `offset` bytes into the flash. They must be whole sectors of 4 KiB, after the program.
  // If they are not, begin() returns bad_geometry.
  constexpr Rp2040Flash(uint32_t offset, uint32_t size) : start_(offset), size_(size) {}

  // Why begin() returned bad_geometry, or null.
  const char* refusal() const { return refusal_; }

  FlashGeometry geometry() { return FlashGeometry{sector_size, is_open() ? size_ / sector_size : 0, 1, 0xFF}; }

  // The SDK empties the cache after each write.
  bool read(uint32_t offset, void* out, size_t size) {
    if (!holds(offset, size)) return false;
    memcpy(out, reinterpret_cast<const void*>(XIP_BASE + start_ + offset), size);  // NOLINT(*-no-int-to-ptr)
    return true;
  }

  // The SDK programs only whole pages. A byte of 0xFF changes no cell, so the rest of the page is filled with those.
  // The copy is in RAM, as it must be: `data` may itself be in flash.
  bool program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size)) return false;
    for (const uint8_t* from = static_cast<const uint8_t*>(data); size > 0;) {
      const uint32_t skip = offset % page_size;
      const size_t count = detail::smaller<size_t>(size, page_size - skip);
      memset(page_, 0xFF, page_size);
      memcpy(page_ + skip, from, count);
      if (run(program_page, start_ + offset - skip) != PICO_OK) return false;
      from += count;
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  bool erase(uint32_t sector) {
    return sector < geometry().sector_count && run(erase_sector, start_ + sector * sector_size) == PICO_OK;
  }

 private:
  static constexpr uint32_t sector_size = 4096;
  static constexpr uint32_t page_size = 256;
  static constexpr uint32_t other_core_timeout_ms = 1000;

  struct Job {
    uint32_t offset;
    uint8_t* page;
  };

  static const Job& job_of(void* job) { return *static_cast<const Job*>(job); }
  static void program_page(void* job) { flash_range_program(job_of(job).offset, job_of(job).page, page_size); }
  static void erase_sector(void* job) { flash_range_erase(job_of(job).offset, sector_size); }

  static void read_id(void* job) {
    uint8_t command[4] = {0x9F};
    flash_do_cmd(command, job_of(job).page, sizeof command);
  }

  int run(void (*work)(void*), uint32_t offset) {
    Job job = {offset, page_};
    return flash_safe_execute(work, &job, other_core_timeout_ms);
  }

  bool ends_within(uint32_t limit) const { return start_ <= limit && size_ <= limit - start_; }

  const char* find_refusal() {
    if (size_ == 0 || (start_ | size_) % sector_size != 0) return "the region is not whole sectors of 4 KiB";
    if (!ends_within(PICO_FLASH_SIZE_BYTES))
      return "the region ends after PICO_FLASH_SIZE_BYTES: give an offset into the flash, not an address";
    if (XIP_BASE + start_ < reinterpret_cast<uintptr_t>(detail::rp2040_program_end))
      return "the region does not start after the program";
    if (run(read_id, 0) != PICO_OK) return "the other core cannot be parked: call flash_safe_execute_core_init() on it";
    // Addresses past the end of the chip wrap round, onto the program. Most makers end the id with the size's exponent.
    const uint8_t exponent = page_[3];
    if (exponent >= 16 && exponent < 24 && !ends_within(uint32_t{1} << exponent))
      return "the region ends after the flash chip, which is smaller than PICO_FLASH_SIZE_BYTES";
    return nullptr;
  }

  bool is_open() {
    if (!is_open_) refusal_ = find_refusal();
    is_open_ = refusal_ == nullptr;
    return is_open_;
  }

  bool holds(uint32_t offset, size_t size) { return is_open() && offset <= size_ && size <= size_ - offset; }

  uint32_t start_;
  uint32_t size_;
  const char* refusal_ = nullptr;
  bool is_open_ = false;
  uint8_t page_[page_size] = {};  // not on the stack, of which the SDK gives a core only 2 KiB
};

}  // namespace larder
