// Reserves the memory of an object that only Larder looks into. c/larder.cpp does not compile if there is too little.
#pragma once

#include <stdint.h>

// Each object needs a fixed number of bytes, and some more for each pointer in it.
#define LARDER_MEMORY(bytes, pointers) uint64_t memory[((bytes) + (pointers) * sizeof(void*) + 7) / 8]
