// Larder from C99, with no heap. Link c/larder.cpp, as the ESP-IDF component and the CMake target larder::c do.
// docs/firmware/c.md shows how to use it. Each call does what its namesake in larder.hpp does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "c/commands.h"
#include "c/handover.h"
#include "c/lane.h"
#include "c/node.h"
#include "c/wake.h"

#ifdef __cplusplus
}
#endif
