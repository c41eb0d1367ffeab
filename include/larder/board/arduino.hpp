// A board for an Arduino sketch on an ESP32 or ESP8266. Its tick is millis(), which starts again after deep sleep.
#pragma once

#include <Arduino.h>

#include "../clock/tick_quality.hpp"

#if defined(ARDUINO_ARCH_ESP32)
#include "esp32.hpp"
#elif defined(ARDUINO_ARCH_ESP8266)
#include <user_interface.h>

#include "../detail/crc32.hpp"
#else
#error "ArduinoBoard knows a source of entropy on the ESP32 and ESP8266 only: write a board, as larder/board.hpp shows"
#endif

namespace larder {

class ArduinoBoard {
 public:
  uint32_t tick_ms() const { return static_cast<uint32_t>(millis()); }

  // millis() counts the crystal, but in light sleep it stops or counts an RC oscillator. A sketch that never sleeps can
  // set `config.tick = larder::crystal_tick()`.
  TickQuality tick_quality() const { return rc_tick(); }

  uint32_t tick_id() const { return entropy(); }  // differs at each boot, because the tick starts again

#if defined(ARDUINO_ARCH_ESP32)
  uint32_t entropy() const { return Esp32Board().entropy(); }
#else
  // ESP.random() may be weak while the radio is off. So this mixes in the chip's id, which differs between chips, and
  // two oscillators' counts, which differ between boots.
  uint32_t entropy() const {
    const uint32_t parts[] = {ESP.getChipId(), system_get_rtc_time(), ESP.getCycleCount()};
    return ESP.random() ^ detail::crc32(0, parts, sizeof parts);
  }
#endif
};

}  // namespace larder
