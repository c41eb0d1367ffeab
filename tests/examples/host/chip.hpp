// An ESP32 as a Linux process, so that the examples run unchanged. Its flash is a file in the working directory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace host {

struct Chip {
  uint16_t broker_port = 0;  // every connection goes to this port on loopback, wherever the firmware aims it
  uint64_t slept_us = 0;     // since power-on
  bool has_browned_out = false;
};

inline Chip chip;

// Memory that outlasts the process. A new file is all zeros.
void* map_file(const char* name, size_t size);

// What the chip does to the world, as a line on standard error.
void show(const std::string& line);

}  // namespace host
