// A double of the ESP32 Arduino core's Ticker, whose callback runs on another task than loop().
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
