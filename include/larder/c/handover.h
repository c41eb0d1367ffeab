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

// Before the node's task or the writer runs, and once. `slots` is from LARDER_HANDOVER_SLOTS, `size` is its sizeof, and
// `reading_size` is that of its type. Both it and `handover` must last as long as the node.
void larder_handover_init(larder_handover_t* handover, larder_lane_t* lane, larder_describe_t describe,
                          size_t reading_size, void* slots, size_t size);

// From the writer: copies a reading that was taken when the board's tick was `tick_ms`. It never waits. False if the
// queue is full. The promise begins only once larder_poll() has appended the reading.
bool larder_handover_put(larder_handover_t* handover, const void* reading, uint32_t tick_ms);

// From the node's task, where no larder_poll() comes before a sleep: appends the readings that are waiting.
larder_status_t larder_handover_drain(larder_handover_t* handover);

// From any task: how many readings have found the queue full. They are counted in the lane's `refused` too.
uint32_t larder_handover_turned_away(const larder_handover_t* handover);

// NOLINTEND(modernize-use-using)
