// Includes ST's HAL for the chip that the firmware is built for, unless the firmware has included it already.
#pragma once

#ifndef HAL_FLASH_MODULE_ENABLED
#if __has_include(<stm32f4xx_hal.h>)
#include <stm32f4xx_hal.h>
#elif __has_include(<stm32f7xx_hal.h>)
#include <stm32f7xx_hal.h>
#elif __has_include(<stm32g0xx_hal.h>)
#include <stm32g0xx_hal.h>
#elif __has_include(<stm32g4xx_hal.h>)
#include <stm32g4xx_hal.h>
#elif __has_include(<stm32h7xx_hal.h>)
#include <stm32h7xx_hal.h>
#elif __has_include(<stm32l0xx_hal.h>)
#include <stm32l0xx_hal.h>
#elif __has_include(<stm32l1xx_hal.h>)
#include <stm32l1xx_hal.h>
#elif __has_include(<stm32l4xx_hal.h>)
#include <stm32l4xx_hal.h>
#elif __has_include(<stm32u5xx_hal.h>)
#include <stm32u5xx_hal.h>
#elif __has_include(<stm32wbxx_hal.h>)
#include <stm32wbxx_hal.h>
#elif __has_include(<stm32wbaxx_hal.h>)
#include <stm32wbaxx_hal.h>
#elif __has_include(<stm32wlxx_hal.h>)
#include <stm32wlxx_hal.h>
#endif
#endif

#if defined(STM32G0) || defined(STM32G4) || defined(STM32L4) || defined(STM32U5) || defined(STM32WB) || \
    defined(STM32WBA) || defined(STM32WL)
#define LARDER_STM32_ECC_RAISES_NMI
#elif !defined(STM32F4) && !defined(STM32F7) && !defined(STM32H7) && !defined(STM32L0) && !defined(STM32L1)
#error "Stm32Flash needs ST's HAL for an STM32F4, F7, G0, G4, H7, L0, L1, L4, U5, WB, WBA or WL on the include path"
#endif

#ifndef HAL_FLASH_MODULE_ENABLED
#error "Stm32Flash needs HAL_FLASH_MODULE_ENABLED in the HAL's configuration header"
#endif
