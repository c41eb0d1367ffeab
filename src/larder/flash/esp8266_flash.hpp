// Puts this header on Arduino's include path.
#pragma once

#include "../../../include/larder/flash/esp8266_flash.hpp"
