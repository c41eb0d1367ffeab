// A double of the ESP32 Arduino core's Wi-Fi library.
#pragma once

#ifdef ARDUINO_ARCH_ESP8266
#error "The ESP8266's Wi-Fi library is ESP8266WiFi.h"
#endif

#include "station.hpp"
