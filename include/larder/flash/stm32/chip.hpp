// Asks the STM32 for the layout of its flash, and the linker for the place of the program.
// One header of ST's serves chips of several sizes, and option bytes choose between one bank and two. So most of this
// is known only at run time. A mistake here would erase the wrong sector, so a layout that is in doubt is refused.
#pragma once

#include "hal.hpp"
#include "layout.hpp"

namespace larder {
namespace detail {
namespace stm32 {

constexpr uint32_t kib = 1024;

#if defined(STM32L0) || defined(STM32L1)
constexpr uint8_t erased_value = 0x00;
#else
constexpr uint8_t erased_value = 0xFF;
#endif

inline Stm32Layout one_bank(uint32_t size, uint32_t sector_size, uint16_t unit) {
  return Stm32Layout{FLASH_BASE, size, 0, sector_size, unit, false, false, nullptr};
}

inline Stm32Layout two_banks(uint32_t size, uint32_t sector_size, uint16_t unit, bool is_swapped) {
  return Stm32Layout{FLASH_BASE, size / 2, size / 2, sector_size, unit, false, is_swapped, nullptr};
}

inline Stm32Layout refuse_if_swapped(Stm32Layout layout) {
  if (layout.is_swapped) layout.refusal = "swapped flash banks are not supported on this chip";
  return layout;
}

#if defined(SYSCFG_MEMRMP_FB_MODE) || defined(SYSCFG_MEMRMP_UFB_MODE) || defined(SYSCFG_MEMRMP_SWP_FB)
inline bool is_remapped(uint32_t bit) {
  __HAL_RCC_SYSCFG_CLK_ENABLE();  // without its clock, the register reads as 0
  return (SYSCFG->MEMRMP & bit) != 0;
}
#endif

#if defined(STM32F4) || defined(STM32F7)

inline Stm32Layout banks_of(uint32_t size) {
#if defined(STM32F4) && FLASH_SECTOR_TOTAL == 24
  if (size == 2048 * kib || (size == 1024 * kib && (FLASH->OPTCR & FLASH_OPTCR_DB1M) != 0))
    return two_banks(size, 16 * kib, 1, is_remapped(SYSCFG_MEMRMP_UFB_MODE));
#elif defined(FLASH_OPTCR_nDBANK)
  if ((FLASH->OPTCR & FLASH_OPTCR_nDBANK) == 0) return two_banks(size, 16 * kib, 1, is_remapped(SYSCFG_MEMRMP_SWP_FB));
#endif
#if defined(STM32F4) || defined(FLASH_OPTCR2_PCROP)  // the second is an F72x or F73x
  return one_bank(size, 16 * kib, 1);
#else
  return one_bank(size, 32 * kib, 1);
#endif
}

inline Stm32Layout chip_layout() {
  const auto* size_kib = reinterpret_cast<const volatile uint16_t*>(FLASHSIZE_BASE);  // NOLINT(*-no-int-to-ptr)
  Stm32Layout layout = banks_of(READ_REG(*size_kib) * kib);
  layout.has_growing_sectors = true;
  return refuse_if_swapped(layout);
}

#elif defined(STM32L0) || defined(STM32L1)

// Pages of 128 or 256 bytes are too small for a journal, so a sector is several. They are erased by address.
inline Stm32Layout chip_layout() {
  Stm32Layout layout = one_bank(FLASH_SIZE, kib, 4);
#if defined(STM32L151xDX) || defined(STM32L152xDX) || defined(STM32L162xDX)
  layout.bank_size = FLASH_BANK1_END + 1 - FLASH_BASE;
  layout.upper_bank = FLASH_BANK2_BASE - FLASH_BASE;
#endif
  return layout;
}

#elif defined(STM32H7)

// Some have words of 16 bytes, but the cache reads 32 at once. A swap of the banks swaps their registers too.
inline Stm32Layout chip_layout() {
  Stm32Layout layout = one_bank(FLASH_BANK_SIZE, FLASH_SECTOR_SIZE, 32);
  layout.base = FLASH_BANK1_BASE;
#ifdef DUAL_BANK
  layout.upper_bank = FLASH_BANK2_BASE - FLASH_BANK1_BASE;
#endif
  return layout;
}

#elif defined(FLASH_OPTR_DBANK)  // an L4+, or a G4 with two banks

// As one bank, the chip reads two words at once, and a fault in either is a fault in both.
inline Stm32Layout chip_layout() {
  const bool has_two = (FLASH->OPTR & FLASH_OPTR_DBANK) != 0;
  Stm32Layout layout = has_two ? two_banks(FLASH_SIZE, FLASH_PAGE_SIZE, 8, is_remapped(SYSCFG_MEMRMP_FB_MODE))
                               : one_bank(FLASH_SIZE, FLASH_PAGE_SIZE_128_BITS, 16);
#if defined(STM32G411xC) || defined(STM32G414xx)
  layout.upper_bank = 0;  // ST's headers do not say where it starts
#elif defined(STM32G4)
  if (has_two) layout.upper_bank = 256 * kib;
#else
#if defined(STM32L4P5xx) || defined(STM32L4Q5xx)
  const bool is_largest = FLASH_SIZE == 1024 * kib;
#else
  const bool is_largest = FLASH_SIZE == 2048 * kib;
#endif
  if (!is_largest && has_two != ((FLASH->OPTR & FLASH_OPTR_DB1M) != 0))
    layout.refusal = "the option bits DBANK and DB1M differ: set both or neither";
#endif
  return layout;
}

#elif defined(STM32L4) && defined(FLASH_OPTR_DUALBANK)

inline Stm32Layout chip_layout() {
  if (FLASH_SIZE < 1024 * kib && (FLASH->OPTR & FLASH_OPTR_DUALBANK) == 0)
    return one_bank(FLASH_SIZE, FLASH_PAGE_SIZE, 8);
  return two_banks(FLASH_SIZE, FLASH_PAGE_SIZE, 8, is_remapped(SYSCFG_MEMRMP_FB_MODE));
}

#elif defined(STM32G0) && defined(FLASH_DBANK_SUPPORT)

inline Stm32Layout chip_layout() {
  if (FLASH_BANK_NB == 1) return one_bank(FLASH_SIZE, FLASH_PAGE_SIZE, 8);
  return two_banks(FLASH_SIZE, FLASH_PAGE_SIZE, 8, (FLASH->OPTR & FLASH_OPTR_nSWAP_BANK) == 0);
}

#elif defined(STM32U5)

inline Stm32Layout chip_layout() {
  if (FLASH_SIZE < FLASH_SIZE_DEFAULT && (FLASH->OPTR & FLASH_OPTR_DUALBANK) == 0)
    return one_bank(FLASH_SIZE, FLASH_PAGE_SIZE, 16);
  return two_banks(FLASH_SIZE, FLASH_PAGE_SIZE, 16, (FLASH->OPTR & FLASH_OPTR_SWAP_BANK) != 0);
}

#elif defined(STM32WBA)

// Some have words of 8 bytes, but the cache reads 16 at once.
inline Stm32Layout chip_layout() {
#ifdef FLASH_DBANK_SUPPORT
  if (FLASH_SIZE == 2048 * kib || (FLASH->OPTR & FLASH_OPTR_DUAL_BANK) != 0)
    return refuse_if_swapped(two_banks(FLASH_SIZE, FLASH_PAGE_SIZE, 16, (FLASH->OPTR & FLASH_OPTR_SWAP_BANK) != 0));
#endif
  return one_bank(FLASH_SIZE, FLASH_PAGE_SIZE, 16);
}

#else

inline Stm32Layout chip_layout() {
  uint32_t size = FLASH_SIZE;
#ifdef FLASH_SFR_SFSA  // the radio's core owns the flash from this page on
  const uint32_t radio = ((FLASH->SFR & FLASH_SFR_SFSA) >> FLASH_SFR_SFSA_Pos) * FLASH_PAGE_SIZE;
  if ((FLASH->SFR & FLASH_SFR_FSD) == 0 && radio < size) size = radio;
#endif
  return one_bank(size, FLASH_PAGE_SIZE, 8);
}

#endif

// From ST's linker scripts, where the first values of the variables are the last thing in flash. Others may lack them.
[[gnu::weak]] extern const char data_in_flash[] __asm__("_sidata");
[[gnu::weak]] extern const char data_start[] __asm__("_sdata");
[[gnu::weak]] extern const char data_end[] __asm__("_edata");

inline Stm32Program running_program() {
  const auto code = reinterpret_cast<uintptr_t>(&HAL_FLASH_Unlock);
  const auto data = reinterpret_cast<uintptr_t>(data_in_flash);
  if (data == 0) return Stm32Program{SCB->VTOR, code, code + 1};
  const uintptr_t size = reinterpret_cast<uintptr_t>(data_end) - reinterpret_cast<uintptr_t>(data_start);
  return Stm32Program{SCB->VTOR, code < data ? code : data, data + size};
}

}  // namespace stm32
}  // namespace detail
}  // namespace larder
