// A double of Arduino.h. It stands for the ESP32 core unless ARDUINO_ARCH_ESP8266 is defined.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef ARDUINO_ARCH_ESP8266
#include "Esp.h"
#elif !defined(ARDUINO_ARCH_ESP32)
#define ARDUINO_ARCH_ESP32 1
#endif

unsigned long millis();
void delay(uint32_t ms);

#define LOW 0
#define HIGH 1
#define OUTPUT 3

// NOLINTBEGIN(readability-identifier-naming): the names are the core's
void pinMode(uint8_t pin, uint8_t mode);
void digitalWrite(uint8_t pin, uint8_t level);
int analogRead(uint8_t pin);

class HardwareSerial {
 public:
  void begin(unsigned long baud);
  size_t println(const char* text);
  size_t setRxBufferSize(size_t size);
  int available();
  int read();
};

extern HardwareSerial Serial;

#ifdef ARDUINO_ARCH_ESP8266
constexpr uint8_t A0 = 17;
void optimistic_yield(uint32_t interval_us);
void configTime(int zone_s, int daylight_s, const char* server);
#else
constexpr uint8_t A0 = 36;
extern HardwareSerial Serial2;
#endif
// NOLINTEND(readability-identifier-naming)
