// The room for an object whose insides only Larder reads. c/larder.cpp does not compile if one is too small.
#pragma once

#include <stdint.h>

// Each object needs a fixed number of bytes, and some more for each pointer in it.
#define LARDER_MEMORY(bytes, pointers) uint64_t memory[((bytes) + (pointers) * sizeof(void*) + 7) / 8]
