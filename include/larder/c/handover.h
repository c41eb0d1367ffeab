// A queue in RAM in front of a lane, for one other task or interrupt. docs/firmware/tasks.md explains it.
#pragma once

#include "lane.h"
#include "memory.h"

// NOLINTBEGIN(modernize-use-using): this is C

typedef struct {
  LARDER_MEMORY(16, 14);
} larder_handover_t;

// Declares `name` as room for `count` readings of `type` with their ticks, and for the one that is being appended.
#define LARDER_HANDOVER_SLOTS(name, type, count) \
  struct {                                       \
    type taken;                                  \
    uint8_t slots[(count) * (4 + sizeof(type))]; \
  } name

// Sets up a hand-over. Call it once, before the node's task or the writer runs. `slots` is declared with
// LARDER_HANDOVER_SLOTS, `size` is its sizeof, and `reading_size` is the sizeof one reading. Both `slots` and
// `handover` must last as long as the node.
void larder_handover_init(larder_handover_t* handover, larder_lane_t* lane, larder_describe_t describe,
                          size_t reading_size, void* slots, size_t size);

// The writer calls this to queue a reading that was taken when the board's tick was `tick_ms`. It never waits, and
// returns false if the queue is full. The reading is safe only once larder_poll() has appended it.
bool larder_handover_put(larder_handover_t* handover, const void* reading, uint32_t tick_ms);

// Appends the waiting readings, as larder_poll() does. Call it from the node's task. Returns LARDER_OK, or why the last
// refused reading was refused.
larder_status_t larder_handover_drain(larder_handover_t* handover);

// Returns how many readings found the queue full. Any task may call it. The lane's `refused` counts them too.
uint32_t larder_handover_turned_away(const larder_handover_t* handover);

// NOLINTEND(modernize-use-using)
