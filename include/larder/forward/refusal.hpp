// Readings that a lane turned away, as a batch tells of them.
#pragma once

#include <stdint.h>

namespace larder {

// The journal and the compact wire use these numbers.
enum class RefusalCause : uint8_t { full, bad_reading, flash_error };

inline const char* name_of(RefusalCause cause) {
  return cause == RefusalCause::full ? "full" : cause == RefusalCause::bad_reading ? "bad_reading" : "flash_error";
}

// `until` and `count` grow, so a receiver keeps the highest that it has heard. The others name it.
struct Refusal {
  uint32_t after;  // the lane's newest seq when the first was refused
  uint32_t until;  // and when the last was
  uint32_t count;  // 0 if there is nothing to tell
  RefusalCause cause;
  uint16_t id;
};

}  // namespace larder
