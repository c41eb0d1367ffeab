// A reading that is too large for the path goes in parts. Each is an ordinary batch of one reading of raw bytes, on the
// lane's topic with a suffix that no lane's name can have. The bytes are little-endian:
//
//   | the reading's kind (4) | the CRC-32 of all its bytes (4) | their count (2) | an offset (2) | those from there |
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

constexpr const char* part_suffix = "~part";
constexpr size_t part_head_size = 12;

// What becomes of a reading that does not fit a message by itself.
enum class TooLarge : uint8_t {
  ask,      // it may exceed the budget. Over a stated limit, it needs parts
  declare,  // the same, but over a stated limit it is `oversize`
  stop,     // it needs parts
  split,    // this batch is one of those
};

}  // namespace detail
}  // namespace larder
