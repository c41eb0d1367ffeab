// A double of the ESP8266 SDK's RTC counter.
#pragma once

#include <stdint.h>

uint32_t system_get_rtc_time();
