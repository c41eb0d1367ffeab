// The declarations of Arduino's SPI library that the manual uses.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): the names are Arduino's
constexpr uint8_t SS = 5;
constexpr uint8_t MSBFIRST = 1;
constexpr uint8_t SPI_MODE0 = 0;

struct SPISettings {
  SPISettings(uint32_t clock, uint8_t bit_order, uint8_t mode);
};

struct SPIClass {
  void beginTransaction(SPISettings settings);
  uint8_t transfer(uint8_t byte);
  void endTransaction();
};

extern SPIClass SPI;
// NOLINTEND(readability-identifier-naming)
