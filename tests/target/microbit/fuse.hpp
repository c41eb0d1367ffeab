// Resets the chip in mid-run: part of the way through a flash write, a message, or whatever a timer interrupts.
#pragma once

#include <larder/flash/nrf_flash.hpp>

#include "chip.hpp"

class Fuse {
 public:
  enum Kind : uint8_t { flash_word, uart_byte, timer_tick };

  // Once a boot: picks what will be counted, and how many.
  void light() {
    const uint32_t longest[] = {150, 4000, 150};
    kind_ = static_cast<Kind>(chip::noise() % 3);
    left_ = 1 + chip::noise() % longest[kind_];
  }

  bool ends_at(Kind kind) { return kind == kind_ && left_ != 0 && --left_ == 0; }

  const char* name() const { return kind_ == flash_word ? "flash" : kind_ == uart_byte ? "uart" : "timer"; }

 private:
  volatile Kind kind_ = flash_word;
  volatile uint32_t left_ = 0;
};

// The real driver, a word at a time. The emulator cannot tear a word, so the last one gets only some of its bits.
class FusedFlash : public larder::NrfFlash {
 public:
  FusedFlash(uint32_t address, uint32_t size, Fuse& fuse) : NrfFlash(address, size), fuse_(fuse) {}

  bool program(uint32_t offset, const void* data, size_t size) {
    for (uint32_t done = 0; done < size; done += 4) {
      if (!fuse_.ends_at(Fuse::flash_word)) continue;
      uint32_t torn = 0;
      memcpy(&torn, static_cast<const uint8_t*>(data) + done, sizeof torn);
      torn |= chip::noise();
      NrfFlash::program(offset, data, done);
      NrfFlash::program(offset + done, &torn, sizeof torn);
      chip::reset();
    }
    return NrfFlash::program(offset, data, size);
  }

 private:
  Fuse& fuse_;
};
