// A double of ESP-IDF's event types.
#pragma once

#include <stdint.h>

#include "esp_err.h"

using esp_event_base_t = const char*;
using esp_event_handler_t = void (*)(void* argument, esp_event_base_t base, int32_t id, void* data);
