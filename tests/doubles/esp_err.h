// A double of ESP-IDF's error codes.
#pragma once

#include <stdlib.h>

#include "c_linkage.h"

typedef int esp_err_t;  // NOLINT(modernize-use-using)

#define ESP_OK 0
#define ESP_FAIL (-1)
#define ESP_ERR_INVALID_ARG 0x102
#define ESP_ERROR_CHECK(call) ((call) == ESP_OK ? (void)0 : abort())
