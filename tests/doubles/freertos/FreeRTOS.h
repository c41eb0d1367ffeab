// A double of FreeRTOS's ticks, at 1,000 a second.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): the names are FreeRTOS's
#define pdTRUE 1
#define pdPASS 1
#define pdMS_TO_TICKS(ms) (ms)
// NOLINTEND(readability-identifier-naming)
