// A journal in a folder of LittleFS, beside the sketch's own files, under the ESP32's or ESP8266's Arduino core.
//
//   larder::ArduinoLittleFsFlash flash(256 * 1024, LittleFS, "/larder");
#pragma once

#include <FS.h>

#include "files/arduino_handle.hpp"
#include "littlefs/folder_flash.hpp"

#if defined(ARDUINO_ARCH_ESP8266)
#include "littlefs/own_stack.hpp"
#endif

namespace larder {

#if defined(ARDUINO_ARCH_ESP8266)
// It holds a stack of 4 KiB, so do not make it a local variable.
using ArduinoLittleFsFlash = detail::OnOwnStack<FolderFlash<detail::ArduinoHandle<fs::FS>>>;
#else
using ArduinoLittleFsFlash = FolderFlash<detail::ArduinoHandle<fs::FS>>;
#endif

}  // namespace larder
