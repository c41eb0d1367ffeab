// The SPI call for the chip on an AST1030's flash controller, in the mode that passes bytes straight through.
#pragma once

#include "../emulated/chip.hpp"

inline bool spi_transfer(void* /*context*/, const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size) {
  constexpr uintptr_t controller = 0x7E620000;
  constexpr uint32_t selected = 3;
  constexpr uint32_t deselected = 7;
  volatile uint8_t& bus = reinterpret_cast<volatile uint8_t&>(chip::at(0x80000000));

  chip::at(controller) = chip::at(controller) | 1U << 16;  // writes may pass
  chip::at(controller + 0x10) = deselected;
  chip::at(controller + 0x10) = selected;
  for (size_t i = 0; i < out_size; ++i) bus = out[i];
  for (size_t i = 0; i < in_size; ++i) in[i] = bus;
  chip::at(controller + 0x10) = deselected;
  return true;
}
