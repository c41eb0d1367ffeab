// How far a journal has got. A mount works this out from its newest sector, and each write moves it on.
#pragma once

#include "sector_header.hpp"

namespace larder {
namespace detail {

// Where in a sector an entry is, and how many seqs the sector had spent before it.
struct Position {
  uint32_t offset;
  uint32_t index;
};

// What has to happen before the next entry can be written in the newest sector.
enum class Resume : uint8_t {
  never,        // the sector is closed
  after_tear,   // a write was cut there: step over all that it may have touched
  after_mount,  // it looks clean, but the next units may hold a write that was cut so early that they read blank
  at_once,
};

struct Tail {
  uint64_t top_stamp;  // the highest ever appended
  uint32_t head;       // the last seq spent
  uint32_t firm;       // the last seq that no later mount can take back
  uint32_t delivered;  // as recorded on flash
  uint32_t torn;       // seqs up to the head that were spent on remains, if that has yet to be recorded
  uint32_t offset;     // just after the last sound entry
  uint32_t touched;    // after a tear: the offset up to which a write is seen, or is known to reach
  Position last_reading;
  uint8_t ticks;      // used slots of the sector's tally
  uint8_t new_ticks;  // those that no mark accounts for
  Resume resume;

  static Tail at_start_of(const SectorHeader& header) {
    Tail tail = Tail();
    tail.top_stamp = header.stamp.value();
    tail.head = tail.firm = header.first_seq - 1;
    tail.delivered = header.delivered;
    return tail;
  }
};

}  // namespace detail
}  // namespace larder
