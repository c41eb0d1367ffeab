// A flash driver for sectors of an STM32's own flash, over ST's HAL: F4, F7, G0, G4, H7, L0, L1, L4, U5, WB, WBA and
// WL.
//
//   larder::Stm32Flash flash(0x080C0000, 256 * 1024);
//
// On a G0, G4, L4, U5, WB, WBA or WL, a word that a power cut tore raises an NMI. Make this NMI_Handler's first line:
//
//   if (flash.handle_nmi()) return;
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"
#include "contract.hpp"
#include "stm32/chip.hpp"
#include "stm32/reader.hpp"
#include "stm32/writes.hpp"

namespace larder {

class Stm32Flash {
 public:
  // Uses `size` bytes from `address`, which your linker script must keep free. They must be whole sectors of one size.
  // If they are not, begin() returns bad_geometry.
  constexpr Stm32Flash(uint32_t address, uint32_t size) : address_(address), size_(size) {}

  // The NMI handler knows one object.
  Stm32Flash(const Stm32Flash&) = delete;
  Stm32Flash& operator=(const Stm32Flash&) = delete;

  // True if this driver caused the NMI, and has dealt with it. begin() raises one, to check that this is called.
  bool handle_nmi() { return reader_.handle_nmi(); }

  // Why begin() returned bad_geometry, or null.
  const char* refusal() const { return refusal_; }

  FlashGeometry geometry() {
    if (!is_open()) return FlashGeometry{512, 0, 1, detail::stm32::erased_value};
    return FlashGeometry{sector_size_, size_ / sector_size_, unit_, detail::stm32::erased_value};
  }

  // A unit at a time, so that a torn one fails only the reads that need it.
  bool read(uint32_t offset, void* out, size_t size) {
    if (!holds(offset, size)) return false;
    const uint32_t step = detail::larger<uint32_t>(unit_, 4);
    for (uint8_t* to = static_cast<uint8_t*>(out); size > 0;) {
      uint32_t words[8];
      const uint32_t skip = offset & (step - 1);
      const size_t count = detail::smaller<size_t>(size, step - skip);
      if (!reader_.read_unit(address_ + offset - skip, words, step)) return false;
      memcpy(to, reinterpret_cast<const uint8_t*>(words) + skip, count);
      to += count;
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size) || ((offset | size) & (unit_ - 1U)) != 0) return false;
    const bool had_cache = detail::stm32::pause_cache();
    bool is_ok = detail::stm32::unlock();
    for (uint32_t done = 0; is_ok && done < size; done += detail::stm32::word_size) {
      const uint8_t* from = static_cast<const uint8_t*>(data) + done;
      is_ok = looks_erased(from) || detail::stm32::program_word(address_ + offset + done, from);
    }
    HAL_FLASH_Lock();
    detail::stm32::resume_cache(had_cache, address_ + offset, static_cast<uint32_t>(size));
    return is_ok;
  }

  bool erase(uint32_t sector) {
    if (sector >= geometry().sector_count) return false;
    const detail::Stm32Sector place = detail::stm32::chip_layout().sector_at(address_ + sector * sector_size_);
    const bool had_cache = detail::stm32::pause_cache();
    const bool is_ok = detail::stm32::unlock() && detail::stm32::erase_sector(place);
    HAL_FLASH_Lock();
    detail::stm32::resume_cache(had_cache, place.start, place.size);
    reader_.note_erase();
    return is_ok;
  }

 private:
  // Such a word is left as it is. Programmed, it would read as blank, yet its ECC would spoil the next write there.
  static bool looks_erased(const uint8_t* data) {
    for (uint32_t i = 0; i < detail::stm32::word_size; ++i) {
      if (data[i] != detail::stm32::erased_value) return false;
    }
    return true;
  }

  bool is_open() {
    if (sector_size_ != 0) return true;
    const detail::Stm32Layout layout = detail::stm32::chip_layout();
    refusal_ = layout.refusal_of(address_, size_, detail::stm32::running_program());
    if (refusal_ == nullptr && !reader_.is_handler_in_place())
      refusal_ = "NMI_Handler must start with: if (flash.handle_nmi()) return;";
    if (refusal_ != nullptr) return false;
    sector_size_ = layout.sector_at(address_).size;
    unit_ = layout.unit;
    return true;
  }

  bool holds(uint32_t offset, size_t size) { return is_open() && offset <= size_ && size <= size_ - offset; }

  uint32_t address_;
  uint32_t size_;
  uint32_t sector_size_ = 0;  // until the region has been checked
  uint16_t unit_ = 0;
  const char* refusal_ = nullptr;
  detail::stm32::Reader reader_{};
};

}  // namespace larder
