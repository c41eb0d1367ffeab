// Larder for Arduino, which puts only src/ on the include path: the library, and the chip's flash driver and board.
//
// A sketch names its adapter after this, as in #include <larder/mqtt/pubsubclient.hpp>. Looking for clients here with
// __has_include would hide them from Arduino: older GCC then skips the failing #include by which it finds a library.
#pragma once

#include "../include/larder/larder.hpp"

#if defined(ARDUINO_ARCH_ESP32)
#include "../include/larder/board/arduino.hpp"
#include "../include/larder/flash/esp32_flash.hpp"
namespace larder {
using ArduinoFlash = Esp32Flash;  // the partition "larder"
}
#elif defined(ARDUINO_ARCH_ESP8266)
#include "../include/larder/board/arduino.hpp"
#include "../include/larder/flash/esp8266_flash.hpp"
namespace larder {
using ArduinoFlash = Esp8266Flash;  // the area that Tools > Flash Size keeps for a file system
}
#endif
