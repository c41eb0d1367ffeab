// One wake of a battery node. docs/firmware/battery.md explains it.
#pragma once

#include "node.h"

// NOLINTBEGIN(modernize-use-using): this is C

// Keep one in RAM that is retained, such as RTC_DATA_ATTR. It does not matter what it holds after a power cut.
typedef struct {
  LARDER_MEMORY(400, 0);
} larder_carry_t;

typedef struct {
  uint32_t period_s;         // between wakes
  uint32_t connect_every_s;  // between connections while all is well; 0 for every wake
  uint32_t max_retry_s;      // wakes that deliver nothing double the wait for the next try, up to this
  uint32_t budget_ms;        // from the start of the wake until it gives up
} larder_wake_plan_t;

// Start from this, and change what you need.
larder_wake_plan_t larder_default_wake_plan(void);

typedef struct {
  LARDER_MEMORY(64, 4);
} larder_wake_t;

// Just after larder_begin(). Without config.tick_ran_on the carry is ignored.
void larder_wake_start(larder_wake_t* wake, larder_node_t* node, larder_carry_t* carry, const larder_wake_plan_t* plan);

// Whether this wake should turn the radio on.
bool larder_wake_is_due(const larder_wake_t* wake);

// Call until it returns false: then all is delivered, or the budget is spent.
bool larder_wake_poll(larder_wake_t* wake);

// Announces the sleep, disconnects, and fills the carry. Returns the milliseconds until the next wake.
uint32_t larder_wake_finish(larder_wake_t* wake);

// NOLINTEND(modernize-use-using)
