// A double of ESP-IDF's reset reasons, and its count of free heap.
#pragma once

#include <stdint.h>

#include "c_linkage.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): it is C, and the names are ESP-IDF's
typedef enum {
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
} esp_reset_reason_t;
// NOLINTEND(modernize-use-using, readability-identifier-naming)

esp_reset_reason_t esp_reset_reason(void);
void esp_restart(void);
uint32_t esp_get_free_heap_size(void);

DOUBLE_C_END
