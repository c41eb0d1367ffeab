// A double of ESP-IDF's network interfaces.
#pragma once

#include "esp_event.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): it is C, and the names are ESP-IDF's
extern const esp_event_base_t IP_EVENT;  // NOLINT(misc-misplaced-const)
typedef enum { IP_EVENT_STA_GOT_IP } ip_event_t;
// NOLINTEND(modernize-use-using, readability-identifier-naming)

static inline esp_err_t esp_netif_init(void) { return ESP_OK; }

DOUBLE_C_END
