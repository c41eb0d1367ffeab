// Keeps an STM32's cache from returning what the flash held before. The HAL sees to that only on some families.
#pragma once

#include "hal.hpp"

namespace larder {
namespace detail {
namespace stm32 {

// Call pause_cache() before these bytes change, and resume_cache() with its result afterwards. A cache that was off
// stays off. A Cortex-M7's can stay on, but the others must not be filled during a write.
#if defined(__DCACHE_PRESENT) && __DCACHE_PRESENT == 1

inline bool pause_cache() { return (SCB->CCR & SCB_CCR_DC_Msk) != 0; }

inline void resume_cache(bool was_on, uint32_t address, uint32_t size) {
  const uint32_t skip = address % 32;                                   // older CMSIS needs the start of a line
  auto* line = reinterpret_cast<uint32_t*>(uintptr_t{address - skip});  // NOLINT(performance-no-int-to-ptr)
  if (was_on) SCB_InvalidateDCache_by_Addr(line, static_cast<int32_t>(skip + size));
}

#elif defined(ICACHE_CR_EN)

// In spite of its name, it holds data too. It empties itself when it is turned off.
inline bool pause_cache() {
  const uint32_t control = ICACHE->CR;
  if ((control & ICACHE_CR_EN) == 0) return false;
  ICACHE->CR = control & ~uint32_t{ICACHE_CR_EN};
  while ((ICACHE->CR & ICACHE_CR_EN) != 0 || (ICACHE->SR & ICACHE_SR_BUSYF) != 0) {
  }
  return true;
}

inline void resume_cache(bool was_on, uint32_t /*address*/, uint32_t /*size*/) {
  if (was_on) ICACHE->CR = ICACHE->CR | ICACHE_CR_EN;
}

#elif defined(FLASH_ACR_DCRST)

inline bool pause_cache() {
  if ((FLASH->ACR & FLASH_ACR_DCEN) == 0) return false;
  __HAL_FLASH_DATA_CACHE_DISABLE();
  return true;
}

inline void resume_cache(bool was_on, uint32_t /*address*/, uint32_t /*size*/) {
  if (!was_on) return;
  __HAL_FLASH_DATA_CACHE_RESET();
  __HAL_FLASH_DATA_CACHE_ENABLE();
}

#else

inline bool pause_cache() { return false; }
inline void resume_cache(bool /*was_on*/, uint32_t /*address*/, uint32_t /*size*/) {}

#endif

}  // namespace stm32
}  // namespace detail
}  // namespace larder
