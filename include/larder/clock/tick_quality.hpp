// How good a tick is. A time is `synced` only if these figures prove it.
#pragma once

#include <stdint.h>

namespace larder {

struct TickQuality {
  uint32_t tolerance_ppm;  // how far its rate can be from nominal; 125,000 at most
  uint32_t stability_ppm;  // how much that rate can change, highest to lowest, over temperature and time
};

// An on-chip RC oscillator out of doors, such as an ESP32's in deep sleep. Safe for any tick that keeps counting.
constexpr TickQuality rc_tick() { return TickQuality{100000, 20000}; }

// A crystal that runs all the time, through sleep too.
constexpr TickQuality crystal_tick() { return TickQuality{500, 100}; }

// The most that can be declared.
constexpr TickQuality worst_tick() { return TickQuality{125000, 250000}; }

// For `config.tick`: whatever the board declares. So is either figure alone if it is 0.
constexpr TickQuality board_tick() { return TickQuality{0, 0}; }

}  // namespace larder
