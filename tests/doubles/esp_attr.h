// A double of ESP-IDF's placement of variables. The linker marks the ends of this section, so a test can retain it.
#pragma once

#define RTC_DATA_ATTR __attribute__((section("rtc_data")))
