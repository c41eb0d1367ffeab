// A double of the flash calls in ST's HAL, and of the device and CMSIS headers under it. As with the real ones, a macro
// such as STM32G474xx names the chip, and each chip has only its own macros.
#pragma once

#include "stm32_silicon.h"

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,performance-no-int-to-ptr): ST's and ARM's
#define HAL_FLASH_MODULE_ENABLED
#define FLASH (&silicon::registers())
#define SCB (&silicon::registers())
#define SYSCFG (&silicon::registers())
#define ICACHE (&silicon::registers())
#define FLASH_BASE 0x08000000U
#define FLASH_BANK_1 1U
#define READ_REG(cell) silicon::load(reinterpret_cast<uintptr_t>(&(cell)))
#define __HAL_RCC_SYSCFG_CLK_ENABLE() silicon::start_syscfg_clock()

#if defined(STM32L476xx)
#define STM32L4
#define FLASH_PAGE_SIZE 0x800U
#define FLASH_OPTR_DUALBANK (1U << 21)
#define SYSCFG_MEMRMP_FB_MODE (1U << 8)
#elif defined(STM32L4R5xx) || defined(STM32G474xx)
#ifdef STM32L4R5xx
#define STM32L4
#define FLASH_PAGE_SIZE 0x1000U
#define FLASH_OPTR_DB1M (1U << 21)
#else
#define STM32G4
#define FLASH_PAGE_SIZE 0x800U
#endif
#define FLASH_PAGE_SIZE_128_BITS (2 * FLASH_PAGE_SIZE)
#define FLASH_OPTR_DBANK (1U << 22)
#define FLASH_ECCR_ECCD2 silicon::ecc_detected_in_upper_word
#define SYSCFG_MEMRMP_FB_MODE (1U << 8)
#elif defined(STM32G0B1xx)
#define STM32G0
#define FLASH_PAGE_SIZE 0x800U
#define FLASH_DBANK_SUPPORT
#define FLASH_BANK_NB (FLASH_SIZE == 0x80000 || (FLASH->OPTR & (1U << 21)) != 0 ? 2U : 1U)
#define FLASH_OPTR_nSWAP_BANK (1U << 20)
#define FLASH_ECC2R_ECCD silicon::ecc_detected
#elif defined(STM32WB55xx)
#define STM32WB
#define FLASH_PAGE_SIZE 0x1000U
#define FLASH_SFR_SFSA 0xFFU
#define FLASH_SFR_SFSA_Pos 0U
#define FLASH_SFR_FSD (1U << 8)
#elif defined(STM32U575xx)
#define STM32U5
#define FLASH_PAGE_SIZE 0x2000U
#define FLASH_SIZE_DEFAULT 0x200000U
#define FLASH_OPTR_SWAP_BANK (1U << 20)
#define FLASH_OPTR_DUALBANK (1U << 21)
#define FLASH_TYPEPROGRAM_QUADWORD 16U
#define ICACHE_CR_EN silicon::icache_on
#define ICACHE_SR_BUSYF 1U
#elif defined(STM32H743xx) || defined(STM32H7A3xx)
#define STM32H7
#ifdef STM32H743xx
#define FLASH_SECTOR_SIZE 0x20000U
#define FLASH_NB_32BITWORD_IN_FLASHWORD 8U
#else
#define FLASH_SECTOR_SIZE 0x2000U
#define FLASH_NB_32BITWORD_IN_FLASHWORD 4U
#endif
#define DUAL_BANK
#define FLASH_BANK1_BASE FLASH_BASE
#define FLASH_BANK2_BASE 0x08100000U
#define FLASH_BANK_SIZE (FLASH_SIZE / 2)
#define FLASH_TYPEPROGRAM_FLASHWORD (4 * FLASH_NB_32BITWORD_IN_FLASHWORD)
#define FLASH_SR_DBECCERR silicon::h7_ecc_detected
#define FLASH_CCR_CLR_DBECCERR silicon::h7_ecc_detected
#define FLASH_CCR_CLR_SNECCERR silicon::h7_ecc_corrected
#elif defined(STM32F429xx)
#define STM32F4
#define FLASH_SECTOR_TOTAL 24U
#define FLASH_OPTCR_DB1M (1U << 30)
#define SYSCFG_MEMRMP_UFB_MODE (1U << 8)
#elif defined(STM32F767xx)
#define STM32F7
#define FLASH_OPTCR_nDBANK (1U << 29)
#define SYSCFG_MEMRMP_SWP_FB (1U << 8)
#elif defined(STM32L072xx)
#define STM32L0
#define FLASH_PAGE_SIZE 128U
#define FLASH_TYPEPROGRAM_WORD 4U
#endif

// Here each kind of programming is its size in bytes.
#if defined(STM32F4) || defined(STM32F7)
#define FLASHSIZE_BASE 0x1FFF7A22U
#define FLASH_TYPEPROGRAM_BYTE 1U
#define FLASH_VOLTAGE_RANGE_1 0U
#else
#define FLASH_SIZE silicon::flash_size()
#define FLASH_TYPEPROGRAM_DOUBLEWORD 8U
#define FLASH_ECCR_ECCD silicon::ecc_detected
#endif

#if !defined(STM32WB) && !defined(STM32L0)
#define FLASH_BANK_2 2U
#endif

#if defined(STM32F7) || defined(STM32H7)
#define __DCACHE_PRESENT 1U
#elif defined(STM32F4) || defined(STM32G4) || defined(STM32L4) || defined(STM32WB)
#define FLASH_ACR_DCEN silicon::flash_cache_on
#define FLASH_ACR_DCRST (1U << 12)
#define __HAL_FLASH_DATA_CACHE_DISABLE() (FLASH->ACR = FLASH->ACR & ~FLASH_ACR_DCEN)
#define __HAL_FLASH_DATA_CACHE_ENABLE() (FLASH->ACR = FLASH->ACR | FLASH_ACR_DCEN)
#define __HAL_FLASH_DATA_CACHE_RESET() silicon::reset_flash_cache()
#endif

#define SCB_CCR_DC_Msk silicon::core_cache_on
#define SCB_CCR_BFHFNMIGN_Msk silicon::ignore_bus_faults
#define FLASH_TYPEERASE_PAGES 1U
#define FLASH_TYPEERASE_SECTORS 2U

enum HAL_StatusTypeDef { HAL_OK, HAL_ERROR };

struct FLASH_EraseInitTypeDef {
  uint32_t TypeErase, Banks, Page, PageAddress, NbPages, Sector, NbSectors, VoltageRange;
};

// The double of nrf.h has some of these too, and the manual's code is compiled with both. Here the driver finds ours.
namespace larder {
namespace detail {
namespace stm32 {
inline void __DSB() { silicon::barrier(); }
inline void __ISB() { silicon::barrier(); }
inline void __disable_irq() { SCB->PRIMASK = 1; }
inline uint32_t __get_PRIMASK() { return SCB->PRIMASK; }
inline void __set_PRIMASK(uint32_t mask) { SCB->PRIMASK = mask; }
inline uint32_t __get_FAULTMASK() { return SCB->FAULTMASK; }
inline void __set_FAULTMASK(uint32_t mask) { SCB->FAULTMASK = mask; }
}  // namespace stm32
}  // namespace detail
}  // namespace larder

inline void SCB_InvalidateDCache_by_Addr(uint32_t* address, int32_t size) {
  silicon::invalidate_lines(reinterpret_cast<uintptr_t>(address), static_cast<uint32_t>(size));
}

inline HAL_StatusTypeDef hal_status(bool is_ok) { return is_ok ? HAL_OK : HAL_ERROR; }
inline HAL_StatusTypeDef HAL_FLASH_Unlock() { return hal_status(silicon::set_lock(false)); }
inline HAL_StatusTypeDef HAL_FLASH_Lock() { return hal_status(silicon::set_lock(true)); }

inline HAL_StatusTypeDef FLASH_WaitForLastOperation(uint32_t /*timeout*/, uint32_t /*bank*/ = 0) {
  return hal_status(silicon::take_old_errors());
}

// These two differ from chip to chip, and a test links several.
static inline HAL_StatusTypeDef HAL_FLASH_Program(uint32_t kind, uint32_t address, uint64_t data) {
#if defined(STM32H7) || defined(STM32U5)
  const void* bytes = reinterpret_cast<const void*>(static_cast<uintptr_t>(data));
#else
  const void* bytes = &data;
#endif
  return hal_status(silicon::take_old_errors() && silicon::program(address, bytes, kind));
}

static inline HAL_StatusTypeDef HAL_FLASHEx_Erase(FLASH_EraseInitTypeDef* erase, uint32_t* /*failed_at*/) {
  const bool is_pages = erase->TypeErase == FLASH_TYPEERASE_PAGES;
  bool is_ok = silicon::take_old_errors();
  for (uint32_t i = 0; is_ok && i < (is_pages ? erase->NbPages : erase->NbSectors); ++i) {
#if defined(STM32L0)
    is_ok = silicon::erase_page_at(erase->PageAddress + i * FLASH_PAGE_SIZE);
#elif defined(STM32F4) || defined(STM32F7)
    is_ok = silicon::erase(1 + (erase->Sector + i) / 12, (erase->Sector + i) % 12);
#elif defined(STM32WB)
    is_ok = silicon::erase(1, erase->Page + i);
#else
    is_ok = silicon::erase(erase->Banks, (is_pages ? erase->Page : erase->Sector) + i);
#endif
  }
  return hal_status(is_ok);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,performance-no-int-to-ptr)
