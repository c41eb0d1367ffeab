// Where readings are appended. Appending writes to flash and never calls the MQTT client.
#pragma once

#include "fields.h"
#include "status.h"

// NOLINTBEGIN(modernize-use-using): this is C

// You get a lane from larder_main_lane() or larder_add_lane().
typedef struct larder_lane larder_lane_t;

// A lane's settings. A member that is zero has its default. The text must outlive the node.
typedef struct {
  const char* name;    // null for "main"
  uint32_t max_age_s;  // older readings are declared `expired`; 0 for no limit
  int8_t priority;     // a higher one is sent first. Above 0, the lane's newest reading goes without a pause
  bool drop_oldest;    // when full, declare the oldest readings `evicted` instead of refusing the new one
  const char* topic;   // for a node on topics of your own; null for the encoder's
} larder_lane_options_t;

// A stamp says when a reading was taken. Pass LARDER_NOW, or the result of one of the next three calls.
typedef uint64_t larder_stamp_t;
#define LARDER_NOW (~(larder_stamp_t)0)

// Returns a stamp for the present moment, for a reading that you append later.
larder_stamp_t larder_stamp(larder_lane_t* lane);
// Returns a stamp for the earlier moment at which the board's tick was `tick_ms`.
larder_stamp_t larder_stamp_at(larder_lane_t* lane, uint32_t tick_ms);
// Returns a stamp for a time that you know, in Unix milliseconds.
larder_stamp_t larder_at_unix_ms(int64_t unix_ms);

// Each of these appends one reading, and returns LARDER_OK once it is on flash. Otherwise the reading is counted as
// refused, and the result is LARDER_FULL, _TOO_LARGE, _NOT_BEGUN, _FLASH_ERROR, _BAD_DESCRIPTION or _BAD_JSON.
larder_status_t larder_append(larder_lane_t* lane, larder_describe_t describe, const void* reading,
                              larder_stamp_t when);
larder_status_t larder_append_json(larder_lane_t* lane, const char* text, size_t size, larder_stamp_t when);
larder_status_t larder_append_bytes(larder_lane_t* lane, const void* data, size_t size, larder_stamp_t when);

// Counts readings that the application had to turn away itself, so that the heartbeat shows them.
void larder_count_refused(larder_lane_t* lane, uint32_t count);

typedef struct {
  uint32_t pending;     // seqs without a receipt
  uint32_t free_bytes;  // bytes that can be written before the lane is full
  uint32_t refused;     // readings that were turned away since larder_begin()
  uint32_t lost;        // seqs that were declared lost since larder_begin()
  uint32_t wear;        // erases of the most worn sector
} larder_stats_t;

larder_stats_t larder_lane_stats(const larder_lane_t* lane);

// NOLINTEND(modernize-use-using)
