// A double of ESP-IDF's log.
#pragma once

#include <stdio.h>

#define ESP_LOGE(tag, format, ...) (void)fprintf(stderr, "E %s: " format "\n", tag, __VA_ARGS__)
#define ESP_LOGI(tag, format, ...) (void)fprintf(stderr, "I %s: " format "\n", tag, __VA_ARGS__)
