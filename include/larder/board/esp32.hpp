// Boards for an ESP32, under ESP-IDF 4.4 to 6 or Arduino. The chip has two ticks, and there is a board for each.
#pragma once

#include <esp_idf_version.h>
#include <esp_mac.h>
#include <esp_random.h>
#include <esp_system.h>
#include <esp_timer.h>

#if ESP_IDF_VERSION_MAJOR >= 5
#include <esp_app_desc.h>
#else
#include <esp_ota_ops.h>
#endif

#include "../clock/tick_quality.hpp"
#include "../detail/crc32.hpp"

// Every version has this function, in a header whose name depends on the version and the chip.
extern "C" uint64_t esp_rtc_get_time_us(void);  // NOLINT(readability-redundant-declaration)

namespace larder {

// The board for a node that sleeps. Its tick is the RTC's counter, which keeps running in deep sleep:
//
//   config.tick_ran_on = board.woke_from_deep_sleep();
class Esp32Board {
 public:
  // The RTC counts an RC oscillator, even while the chip is awake, so `config.tick` cannot claim more than that.
  constexpr Esp32Board() : quality_(rc_tick()) {}

  // Declares a better tick, for an RTC that has a 32 kHz crystal of its own or that you have measured.
  constexpr explicit Esp32Board(TickQuality rtc) : quality_(rtc) {}

  // Returns the RTC's own counter. SNTP and settimeofday() do not change it.
  uint32_t tick_ms() const { return static_cast<uint32_t>(esp_rtc_get_time_us() / 1000); }

  TickQuality tick_quality() const { return quality_; }
  TickQuality best_tick_quality() const { return quality_; }

  // Returns an id that changes with each build of the firmware. ESP-IDF keeps the count in RTC memory, at a place that
  // can differ between builds, so new firmware that first starts from deep sleep may find any value there.
  uint32_t tick_id() const {
#if ESP_IDF_VERSION_MAJOR >= 5
    return detail::crc32(0, esp_app_get_description(), sizeof(esp_app_desc_t));
#else
    return detail::crc32(0, esp_ota_get_app_description(), sizeof(esp_app_desc_t));
#endif
  }

  // Until the radio is on, esp_random() has only the noise that the bootloader gathered, and turning that source on
  // again would disturb an ADC or radio in use. So this mixes in the MAC and the RTC's count. Do not make keys from it.
  uint32_t entropy() const {
    uint8_t mac[8] = {};  // chips with 802.15.4 give eight bytes
    esp_efuse_mac_get_default(mac);
    const uint64_t now_us = esp_rtc_get_time_us();
    return esp_random() ^ detail::crc32(detail::crc32(0, mac, sizeof mac), &now_us, sizeof now_us);
  }

  // Returns true after a wake from deep sleep, which is the only start at which the tick is sure to have kept running.
  bool woke_from_deep_sleep() const { return esp_reset_reason() == ESP_RST_DEEPSLEEP; }

 private:
  TickQuality quality_;
};

// The board for a node that never sleeps. Its tick counts the main crystal, and starts again at each boot.
class Esp32AwakeBoard {
 public:
  uint32_t tick_ms() const { return static_cast<uint32_t>(esp_timer_get_time() / 1000); }

  // A build with tickless idle enters light sleep by itself, and the tick then counts the RTC's RC oscillator.
  TickQuality tick_quality() const {
#ifdef CONFIG_FREERTOS_USE_TICKLESS_IDLE
    return rc_tick();
#else
    return crystal_tick();
#endif
  }

  uint32_t tick_id() const { return entropy(); }  // differs at each boot, because the tick starts again
  uint32_t entropy() const { return Esp32Board().entropy(); }
};

}  // namespace larder
