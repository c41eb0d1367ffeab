// Puts this header on Arduino's include path.
#pragma once

#include "../../../include/larder/flash/spi_nor_flash.hpp"
