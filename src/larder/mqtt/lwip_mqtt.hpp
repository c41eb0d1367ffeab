// Puts this header on Arduino's include path.
#pragma once

#include "../../../include/larder/mqtt/lwip_mqtt.hpp"
