// Wi-Fi for a device that is always on.
#pragma once

#include <stdbool.h>

// Once. It does not wait for the network, and joins it again whenever it is lost. False if the radio will not start.
bool start_wifi(void);
