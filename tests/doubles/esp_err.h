// A double of ESP-IDF's error codes.
#pragma once

#include <stdlib.h>

using esp_err_t = int;

#define ESP_OK 0
#define ESP_FAIL (-1)
#define ESP_ERR_INVALID_ARG 0x102
#define ESP_ERROR_CHECK(call) ((call) == ESP_OK ? void() : abort())
