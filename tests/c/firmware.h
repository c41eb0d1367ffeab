// The part of the tests' firmware that is compiled as C99.
#pragma once

#include <larder/larder.h>

#include "doubles/c_linkage.h"

// NOLINTBEGIN(modernize-use-using): this is C
DOUBLE_C_BEGIN

typedef struct {
  int16_t temp_c;
  int64_t least;
  uint64_t most;
  float battery_v;
  double latitude;
  bool is_open;
  char site[4];
  uint8_t depths[2];
} probe_t;

// What the last command gave.
typedef struct {
  int runs;
  int64_t seconds;
  double flow;
  bool is_slow;
  bool has_note;
  char note[8];
  char args[80];
} order_t;

// All that a power cut destroys.
typedef struct {
  larder_node_t node;
  larder_lane_memory_t alarms_memory;
  larder_commands_t commands;
  larder_handover_t handover;
  LARDER_HANDOVER_SLOTS(slots, probe_t, 2);
  char buffer[2048];
  larder_lane_t* main;
  larder_lane_t* alarms;
  order_t order;
} firmware_t;

void describe_probe(larder_fields_t* fields, const void* reading);

// A node with a lane of alarms, a hand-over, and the command `open`.
void set_up_firmware(firmware_t* firmware, const larder_ports_t* ports);

// Flash over this many `cells`.
#define FIRMWARE_FLASH_SIZE (32U * 4096U)
larder_flash_t flash_over(uint8_t* cells);

DOUBLE_C_END
// NOLINTEND(modernize-use-using)
