// A double of ESP-IDF's reset reasons.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are ESP-IDF's
enum esp_reset_reason_t {
  ESP_RST_UNKNOWN,
  ESP_RST_POWERON,
  ESP_RST_EXT,
  ESP_RST_SW,
  ESP_RST_PANIC,
  ESP_RST_INT_WDT,
  ESP_RST_TASK_WDT,
  ESP_RST_WDT,
  ESP_RST_DEEPSLEEP,
  ESP_RST_BROWNOUT,
};
// NOLINTEND(readability-identifier-naming)

esp_reset_reason_t esp_reset_reason();
void esp_restart();
