// A double of the ESP32's and ESP8266's Ticker, whose callback runs while loop() waits.
#pragma once

#include <stdint.h>

#include <atomic>

class Ticker {
 public:
  void once_ms(uint32_t ms, void (*callback)());
  void detach() { ++round_; }

 private:
  std::atomic<uint32_t> round_{0};
};
