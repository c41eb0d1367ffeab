// A double of ESP-IDF's hardware random numbers.
#pragma once

#include <stdint.h>

uint32_t esp_random();
