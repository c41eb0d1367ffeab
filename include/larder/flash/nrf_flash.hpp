// A flash driver for pages of an nRF51's or nRF52's own flash, through its controller, the NVMC. An enabled SoftDevice
// owns the NVMC, and to touch it then is a hard fault. So each write first asks, and fails while one is enabled.
#pragma once

#include <nrf.h>
#include <string.h>

#include "contract.hpp"

namespace larder {

class NrfFlash {
 public:
  // Uses `size` bytes from `address`, which your linker script must keep free. If they are not whole pages of this
  // chip, begin() returns bad_geometry.
  NrfFlash(uint32_t address, uint32_t size) : address_(address), size_(size) {}

  FlashGeometry geometry() const { return FlashGeometry{page_size(), is_on_chip() ? size_ / page_size() : 0, 4, 0xFF}; }

  bool read(uint32_t offset, void* out, size_t size) const {
    if (!holds(offset, size)) return false;
    const volatile uint8_t* from = cells<uint8_t>(offset);
    for (size_t i = 0; i < size; ++i) static_cast<uint8_t*>(out)[i] = from[i];
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) const {
    if (!holds(offset, size) || (offset | size) % 4 != 0) return false;  // anything but a whole word is a hard fault
    if (may_softdevice_be_enabled()) return false;
    set_mode(NVMC_CONFIG_WEN_Wen);
    for (size_t i = 0; i < size / 4; ++i) {
      uint32_t value = 0;
      memcpy(&value, static_cast<const uint8_t*>(data) + 4 * i, sizeof value);
      cells<uint32_t>(offset)[i] = value;
      await_ready();
    }
    set_mode(NVMC_CONFIG_WEN_Ren);
    return true;
  }

  bool erase(uint32_t sector) const {
    if (sector >= geometry().sector_count || may_softdevice_be_enabled()) return false;
    set_mode(NVMC_CONFIG_WEN_Een);
    NRF_NVMC->ERASEPAGE = address_ + sector * page_size();
    await_ready();
    set_mode(NVMC_CONFIG_WEN_Ren);
    return true;
  }

 private:
  static uint32_t page_size() { return NRF_FICR->CODEPAGESIZE; }

  static uint32_t word_at(uintptr_t address) {
    return *reinterpret_cast<const volatile uint32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // The addresses and numbers are those of Nordic's nrf_sdm.h, which a build without a SoftDevice does not have.
  // Firmware that has moved the vector table past the SoftDevice, as Zephyr does, has left it out of use.
  static bool is_softdevice_in_use() {
    const uint32_t info = 0x3000;
    const uint32_t vector_table = word_at(0xE000ED08);  // VTOR; it reads as 0 on an nRF51
    const uint32_t end = word_at(info + 8);
    return word_at(info + 4) == 0x51B1E5DB && end > info && end < page_size() * NRF_FICR->CODESIZE &&
           end % page_size() == 0 && vector_table < info;
  }

  // Nordic's sd_softdevice_is_enabled.
  [[gnu::naked, gnu::noinline]] static void ask_softdevice(volatile uint8_t* /*is_enabled*/) {
    __asm__ volatile("svc 0x12\n\tbx lr");
  }

  // A supervisor call is itself a hard fault with interrupts off, or in an urgent interrupt. There it is not asked.
  static bool may_softdevice_be_enabled() {
    if (!is_softdevice_in_use()) return false;
    if (__get_PRIMASK() != 0 || __get_IPSR() != 0) return true;
    volatile uint8_t is_enabled = 1;
    ask_softdevice(&is_enabled);
    return is_enabled != 0;
  }

  // The barrier keeps a Cortex-M4 from asking before the write has left its buffer.
  static void await_ready() {
    __DSB();
    while (NRF_NVMC->READY == NVMC_READY_READY_Busy) {
    }
  }

  static void set_mode(uint32_t mode) {
    NRF_NVMC->CONFIG = mode << NVMC_CONFIG_WEN_Pos;
    await_ready();
  }

  // Page 0 holds the vector table.
  bool is_on_chip() const {
    const uint32_t end = page_size() * NRF_FICR->CODESIZE;
    return address_ != 0 && (address_ | size_) % page_size() == 0 && address_ <= end && size_ <= end - address_;
  }

  bool holds(uint32_t offset, size_t size) const { return is_on_chip() && offset <= size_ && size <= size_ - offset; }

  template <class Cell>
  volatile Cell* cells(uint32_t offset) const {
    return reinterpret_cast<volatile Cell*>(uintptr_t{address_} + offset);  // NOLINT(performance-no-int-to-ptr)
  }

  uint32_t address_;
  uint32_t size_;
};

}  // namespace larder
