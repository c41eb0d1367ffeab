// A double of ESP-IDF's deep sleep.
#pragma once

#include <stdint.h>

[[noreturn]] void esp_deep_sleep(uint64_t time_us);
