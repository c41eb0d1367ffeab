// A double of the Pico SDK's way to run a function while nothing else runs from flash.
#pragma once

#include <stdint.h>

#define PICO_OK 0
#define PICO_ERROR_TIMEOUT (-2)
#define PICO_ERROR_NOT_PERMITTED (-4)

int flash_safe_execute(void (*work)(void*), void* argument, uint32_t timeout_ms);
