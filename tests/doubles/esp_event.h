// A double of ESP-IDF's event types.
#pragma once

#include <stdint.h>

#include "esp_err.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(modernize-use-using): it is C
typedef const char* esp_event_base_t;
typedef void (*esp_event_handler_t)(void* argument, esp_event_base_t base, int32_t id, void* data);
// NOLINTEND(modernize-use-using)

esp_err_t esp_event_loop_create_default(void);
esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler, void* argument);

DOUBLE_C_END
