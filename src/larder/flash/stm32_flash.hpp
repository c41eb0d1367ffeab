// Puts this header on Arduino's include path.
#pragma once

#include "../../../include/larder/flash/stm32_flash.hpp"
