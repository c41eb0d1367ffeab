// What the manual's C takes for granted.
#pragma once

#include <esp_attr.h>
#include <freertos/task.h>
#include <stdbool.h>
#include <string.h>

bool open_valve(void* valve, int64_t seconds);
void start_radio(void);
