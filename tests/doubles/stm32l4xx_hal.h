// A double of ST's HAL for an STM32L476, under the name by which firmware finds it.
#pragma once

#define STM32L476xx  // NOLINT(readability-identifier-naming): the name is ST's
#include "stm32_hal.h"
