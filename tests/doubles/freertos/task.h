// A double of FreeRTOS's tasks and delays.
#pragma once

#include "../c_linkage.h"
#include "FreeRTOS.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(readability-identifier-naming): the names are FreeRTOS's
int xTaskCreate(void (*run)(void*), const char* name, uint32_t stack_bytes, void* argument, unsigned priority,
                void** task);
void vTaskDelay(uint32_t ticks);
// NOLINTEND(readability-identifier-naming)

DOUBLE_C_END
