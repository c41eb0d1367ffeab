// Puts this header on Arduino's include path.
#pragma once

#include "../../../include/larder/flash/rp2040_flash.hpp"
