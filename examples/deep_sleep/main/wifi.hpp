// Wi-Fi for one wake.
#pragma once

#include <stdint.h>

// Once a wake. True if the station has an address within `timeout_ms`.
bool join_wifi(uint32_t timeout_ms);

void leave_wifi();
