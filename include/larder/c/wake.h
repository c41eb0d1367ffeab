// One wake of a battery node. docs/firmware/battery.md explains it.
#pragma once

#include "node.h"

// NOLINTBEGIN(modernize-use-using): this is C

// What a node remembers through deep sleep. Keep it in retained RAM, such as RTC_DATA_ATTR. It does not matter what it
// holds after a power cut.
typedef struct {
  LARDER_MEMORY(448, 0);
} larder_carry_t;

typedef struct {
  uint32_t period_s;         // between wakes
  uint32_t connect_every_s;  // between connections while all is well; 0 for every wake
  uint32_t max_retry_s;      // wakes that deliver nothing double the wait for the next try, up to this
  uint32_t budget_ms;        // from the start of the wake until it gives up
} larder_wake_plan_t;

// Returns the default plan. Start from it, and change what you need.
larder_wake_plan_t larder_default_wake_plan(void);

typedef struct {
  LARDER_MEMORY(64, 4);
} larder_wake_t;

// Starts a wake. Call it just after larder_begin(). The carry is ignored unless config.tick_ran_on is set.
void larder_wake_start(larder_wake_t* wake, larder_node_t* node, larder_carry_t* carry, const larder_wake_plan_t* plan);

// Returns true if this wake should turn the radio on.
bool larder_wake_is_due(const larder_wake_t* wake);

// Polls the node. Returns false once all is delivered or the budget is spent; call it until then.
bool larder_wake_poll(larder_wake_t* wake);

// Announces the sleep, disconnects, and fills the carry. Returns the milliseconds until the next wake.
uint32_t larder_wake_finish(larder_wake_t* wake);

// NOLINTEND(modernize-use-using)
