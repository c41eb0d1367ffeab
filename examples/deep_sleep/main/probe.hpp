// The sensor: a soil probe with an analogue output.
#pragma once

#include <stdint.h>

constexpr uint16_t probe_failed = 0xFFFF;

// The converter's raw count, or probe_failed.
uint16_t read_probe();
