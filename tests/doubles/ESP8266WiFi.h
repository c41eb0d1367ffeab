// A double of the ESP8266 Arduino core's Wi-Fi library.
#pragma once

#ifdef ARDUINO_ARCH_ESP32
#error "The ESP32's Wi-Fi library is WiFi.h"
#endif

#include "station.hpp"
