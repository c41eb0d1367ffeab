// A double of the ESP8266 Arduino core's ESP object.
#pragma once

#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): the names are the core's
class EspClass {
 public:
  bool flashRead(uint32_t address, uint32_t* data, size_t size);
  bool flashWrite(uint32_t address, const uint32_t* data, size_t size);
  bool flashEraseSector(uint32_t sector);
  uint32_t getFlashChipRealSize();
  uint32_t getChipId();
  uint32_t getCycleCount();
  uint32_t random();
  void wdtFeed();
};

extern EspClass ESP;
// NOLINTEND(readability-identifier-naming)
