// A double of Arduino.h. It stands for the ESP32 core unless ARDUINO_ARCH_ESP8266 is defined.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef ARDUINO_ARCH_ESP8266
#include "Esp.h"
#elif !defined(ARDUINO_ARCH_ESP32)
#define ARDUINO_ARCH_ESP32 1
#endif

unsigned long millis();
void delay(uint32_t ms);
