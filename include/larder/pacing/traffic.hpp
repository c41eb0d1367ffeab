// What the pacer knows of a message.
#pragma once

#include <stdint.h>

namespace larder {

// These are paced apart, so that neither waits for the other.
enum class Traffic : uint8_t {
  live,     // what is new
  backlog,  // the rest, oldest first
};

// How one message went out.
struct Departure {
  uint16_t size;    // of its MQTT packet
  uint16_t gap_ms;  // since the message before it
};

}  // namespace larder
