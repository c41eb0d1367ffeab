// A board for an ESP32 that sleeps, under ESP-IDF 4.4 to 6 or Arduino: its tick runs on through deep sleep.
//
//   config.tick_ran_on = board.woke_from_deep_sleep();
#pragma once

#include <esp_mac.h>
#include <esp_random.h>
#include <esp_system.h>

#include "../detail/crc32.hpp"

// Every version has this function, in a header whose name depends on the version and the chip.
extern "C" uint64_t esp_rtc_get_time_us(void);  // NOLINT(readability-redundant-declaration)

namespace larder {

class Esp32Board {
 public:
  // The RTC's own counter. SNTP and settimeofday() move an offset that is added to it, never the counter.
  uint32_t tick_ms() const { return static_cast<uint32_t>(esp_rtc_get_time_us() / 1000); }

  // Until the radio is on, esp_random() only stretches the noise that the bootloader gathered. To turn that source on
  // again would upset an ADC or radio in use, so the MAC tells chips apart and the RC oscillator's count tells boots.
  uint32_t entropy() const {
    uint8_t mac[8] = {};  // chips with 802.15.4 give eight bytes
    esp_efuse_mac_get_default(mac);
    const uint64_t now_us = esp_rtc_get_time_us();
    return esp_random() ^ detail::crc32(detail::crc32(0, mac, sizeof mac), &now_us, sizeof now_us);
  }

  // The only kind of start after which the tick is sure to have run on.
  bool woke_from_deep_sleep() const { return esp_reset_reason() == ESP_RST_DEEPSLEEP; }
};

}  // namespace larder
