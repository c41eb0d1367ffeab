// Resets the chip in mid-run: part of the way through a flash write, a message, or whatever a timer interrupts.
#pragma once

#include <larder/flash/port.hpp>

#include "chip.hpp"

#ifdef COMPACT_WIRE
constexpr bool is_compact = true;
#else
constexpr bool is_compact = false;
#endif

class Fuse {
 public:
  enum Kind : uint8_t { flash_word, uart_byte, timer_tick };

  // Once a boot: picks what will be counted, and how many.
  void light() {
    // The compact wire has far fewer bytes to count.
    const uint32_t longest[] = {150, is_compact ? 400U : 4000U, 150};
    kind_ = static_cast<Kind>(chip::noise() % 3);
    left_ = 1 + chip::noise() % longest[kind_];
  }

  bool ends_at(Kind kind) { return kind == kind_ && left_ != 0 && --left_ == 0; }

  const char* name() const { return kind_ == flash_word ? "flash" : kind_ == uart_byte ? "uart" : "timer"; }

 private:
  volatile Kind kind_ = flash_word;
  volatile uint32_t left_ = 0;
};

// The board's flash driver, with the fuse in its writes. Each board's flash.cpp defines it.
larder::FlashPort fused_flash(Fuse& fuse);
