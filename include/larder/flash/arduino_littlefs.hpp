// A journal in a folder of LittleFS, beside the sketch's own files, under the ESP32's or ESP8266's Arduino core.
//
//   larder::ArduinoLittleFsFlash flash(256 * 1024, LittleFS, "/larder");
#pragma once

#include <FS.h>

#include "files/arduino_handle.hpp"
#include "littlefs/folder_flash.hpp"

namespace larder {

using ArduinoLittleFsFlash = FolderFlash<detail::ArduinoHandle<fs::FS>>;

}  // namespace larder
