// A double of FreeRTOS's binary semaphore, for one task: taking it never waits.
#pragma once

#include "FreeRTOS.h"

// NOLINTBEGIN(readability-identifier-naming): the names are FreeRTOS's
using SemaphoreHandle_t = bool*;

inline SemaphoreHandle_t xSemaphoreCreateBinary() { return new bool(false); }
inline void xSemaphoreGive(SemaphoreHandle_t semaphore) { *semaphore = true; }

inline int xSemaphoreTake(SemaphoreHandle_t semaphore, uint32_t /*ticks*/) {
  const bool was_given = *semaphore;
  *semaphore = false;
  return was_given ? pdTRUE : 0;
}
// NOLINTEND(readability-identifier-naming)
