// Where readings are appended. Appending writes to flash and never calls the MQTT client.
#pragma once

#include "fields.h"
#include "status.h"

// NOLINTBEGIN(modernize-use-using): this is C

// From larder_main_lane() or larder_add_lane().
typedef struct larder_lane larder_lane_t;

// Zeros are the defaults. The text must outlive the node.
typedef struct {
  const char* name;    // null for "main"
  uint32_t max_age_s;  // older readings are declared `expired`; 0 for no limit
  int8_t priority;     // the higher drains first. Above 0 the lane is urgent: its newest reading skips pauses
  bool drop_oldest;    // when full, declare the oldest readings `evicted` instead of refusing the new one
  const char* topic;   // for a node on topics of your own; null for the encoder's
} larder_lane_options_t;

// When a reading was taken: LARDER_NOW, or what one of the next three returns.
typedef uint64_t larder_stamp_t;
#define LARDER_NOW (~(larder_stamp_t)0)

larder_stamp_t larder_stamp(larder_lane_t* lane);                       // for a reading that is appended later
larder_stamp_t larder_stamp_at(larder_lane_t* lane, uint32_t tick_ms);  // from the board's tick as it was then
larder_stamp_t larder_at_unix_ms(int64_t unix_ms);                      // for a caller that knows the time

// Each returns LARDER_OK, and then the promise holds for the reading. Anything else is counted as refused:
// LARDER_FULL, _TOO_LARGE, _NOT_BEGUN or _FLASH_ERROR, or else _BAD_DESCRIPTION or _BAD_JSON.
larder_status_t larder_append(larder_lane_t* lane, larder_describe_t describe, const void* reading,
                              larder_stamp_t when);
larder_status_t larder_append_json(larder_lane_t* lane, const char* text, size_t size, larder_stamp_t when);
larder_status_t larder_append_bytes(larder_lane_t* lane, const void* data, size_t size, larder_stamp_t when);

// Counts readings that the application had to turn away itself, so that the heartbeat shows them.
void larder_count_refused(larder_lane_t* lane, uint32_t count);

typedef struct {
  uint32_t pending;     // seqs without a receipt
  uint32_t free_bytes;  // what can be written before a pending reading is in the way
  uint32_t refused;     // readings that were turned away since larder_begin()
  uint32_t lost;        // seqs declared lost since then
  uint32_t wear;        // erases of the most worn sector
} larder_stats_t;

larder_stats_t larder_lane_stats(const larder_lane_t* lane);

// NOLINTEND(modernize-use-using)
