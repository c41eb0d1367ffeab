// Programs a word and erases a sector through ST's HAL, whose calls differ from family to family.
#pragma once

#include <string.h>

#include "hal.hpp"
#include "layout.hpp"

namespace larder {
namespace detail {
namespace stm32 {

// An F4 or F7 is written a byte at a time, which is the only width that is safe at every supply voltage.
#if defined(STM32F4) || defined(STM32F7)
constexpr uint32_t word_size = 1;
constexpr uint32_t word_kind = FLASH_TYPEPROGRAM_BYTE;
#elif defined(STM32L0) || defined(STM32L1)
constexpr uint32_t word_size = 4;
constexpr uint32_t word_kind = FLASH_TYPEPROGRAM_WORD;
#elif defined(STM32H7)
constexpr uint32_t word_size = 4 * FLASH_NB_32BITWORD_IN_FLASHWORD;
constexpr uint32_t word_kind = FLASH_TYPEPROGRAM_FLASHWORD;
#elif defined(FLASH_TYPEPROGRAM_QUADWORD)
constexpr uint32_t word_size = 16;
constexpr uint32_t word_kind = FLASH_TYPEPROGRAM_QUADWORD;
#else
constexpr uint32_t word_size = 8;
constexpr uint32_t word_kind = FLASH_TYPEPROGRAM_DOUBLEWORD;
#endif

// The HAL fails a write if it finds an error flag from before, such as one that a debugger or a read left. To wait
// for the last operation clears them.
inline bool unlock() {
  const uint32_t timeout_ms = 1000;
#if defined(STM32H7)
  FLASH_WaitForLastOperation(timeout_ms, FLASH_BANK_1);
#ifdef DUAL_BANK
  FLASH_WaitForLastOperation(timeout_ms, FLASH_BANK_2);
#endif
#else
  FLASH_WaitForLastOperation(timeout_ms);
#endif
  return HAL_FLASH_Unlock() == HAL_OK;
}

inline bool program_word(uint32_t address, const uint8_t* data) {
#if defined(STM32H7) || defined(STM32U5) || defined(STM32WBA)
  uint32_t copy[word_size / 4];
  memcpy(copy, data, word_size);
  return HAL_FLASH_Program(word_kind, address, reinterpret_cast<uintptr_t>(copy)) == HAL_OK;
#else
#if defined(STM32L0) || defined(STM32L1)
  uint32_t value = 0;
#else
  uint64_t value = 0;
#endif
  memcpy(&value, data, word_size);
  return HAL_FLASH_Program(word_kind, address, value) == HAL_OK;
#endif
}

inline bool erase_sector(const Stm32Sector& sector) {
  FLASH_EraseInitTypeDef erase = FLASH_EraseInitTypeDef();
#if defined(STM32F4) || defined(STM32F7)
  erase.TypeErase = FLASH_TYPEERASE_SECTORS;
  erase.Sector = sector.number + (sector.is_in_bank_2 ? 12 : 0);
  erase.NbSectors = 1;
  erase.VoltageRange = FLASH_VOLTAGE_RANGE_1;
#elif defined(STM32L0) || defined(STM32L1)
  erase.TypeErase = FLASH_TYPEERASE_PAGES;
  erase.PageAddress = sector.start;
  erase.NbPages = sector.size / FLASH_PAGE_SIZE;
#else
#if defined(STM32H7)
  erase.TypeErase = FLASH_TYPEERASE_SECTORS;
  erase.Sector = sector.number;
  erase.NbSectors = 1;
#ifdef FLASH_CR_PSIZE
  erase.VoltageRange = FLASH_VOLTAGE_RANGE_4;  // here it is only a width, and this one is the chip's own default
#endif
#else
  erase.TypeErase = FLASH_TYPEERASE_PAGES;
  erase.Page = sector.number;
  erase.NbPages = 1;
#endif
#if defined(FLASH_BANK_2)
  erase.Banks = sector.is_in_bank_2 ? FLASH_BANK_2 : FLASH_BANK_1;
#elif defined(STM32G0) || defined(STM32G4) || defined(STM32H7) || defined(STM32L4)
  erase.Banks = FLASH_BANK_1;
#endif
#endif
  uint32_t failed_at = 0;
  return HAL_FLASHEx_Erase(&erase, &failed_at) == HAL_OK;
}

}  // namespace stm32
}  // namespace detail
}  // namespace larder
