// A double of FreeRTOS's delay.
#pragma once

#include "FreeRTOS.h"

void vTaskDelay(uint32_t ticks);  // NOLINT(readability-identifier-naming)
