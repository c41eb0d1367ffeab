// What the double of ST's HAL needs of a chip. tests/drivers/stm32/model.cpp provides it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace silicon {

// The chip sees each read and write.
struct Register {
  operator uint32_t() const;  // NOLINT(google-explicit-constructor)
  Register& operator=(uint32_t written);

  uint32_t value;
};

// Those of the flash, the core, the cache and SYSCFG, of all families.
// NOLINTBEGIN(readability-identifier-naming): the names are ST's and ARM's
struct Registers {
  Register ACR, OPTR, OPTCR, SFR, ECCR, ECC2R, SR1, SR2, CCR1, CCR2;
  Register VTOR, ICSR, CCR, PRIMASK, FAULTMASK;
  Register CR, SR;
  Register MEMRMP;
};
// NOLINTEND(readability-identifier-naming)

// Bits that the chip itself acts on.
constexpr uint32_t flash_cache_on = 1U << 10;
constexpr uint32_t core_cache_on = 1U << 16;
constexpr uint32_t icache_on = 1;
constexpr uint32_t ignore_bus_faults = 1U << 8;
constexpr uint32_t ecc_corrected = 1U << 30;
constexpr uint32_t ecc_detected = 1U << 31;
constexpr uint32_t ecc_detected_in_upper_word = 1U << 29;
constexpr uint32_t h7_ecc_corrected = 1U << 25;
constexpr uint32_t h7_ecc_detected = 1U << 26;

Registers& registers();
uint32_t flash_size();
uint32_t load(uintptr_t address);
void barrier();
void start_syscfg_clock();
void reset_flash_cache();
void invalidate_lines(uintptr_t address, uint32_t size);

bool take_old_errors();  // true if there were none
bool set_lock(bool is_locked);
bool program(uint32_t address, const void* data, size_t size);
bool erase(uint32_t bank, uint32_t number);
bool erase_page_at(uint32_t address);

}  // namespace silicon
