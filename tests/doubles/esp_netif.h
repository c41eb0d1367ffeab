// A double of ESP-IDF's network interfaces.
#pragma once

#include "esp_event.h"

// NOLINTBEGIN(readability-identifier-naming): the names are ESP-IDF's
extern const esp_event_base_t IP_EVENT;  // NOLINT(misc-misplaced-const)
enum ip_event_t { IP_EVENT_STA_GOT_IP };
// NOLINTEND(readability-identifier-naming)

inline esp_err_t esp_netif_init() { return ESP_OK; }
