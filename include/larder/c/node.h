// A node and its calls. Make them all from one task. larder/node/node_base.hpp says more of each.
#pragma once

#include "config.h"
#include "lane.h"

// NOLINTBEGIN(modernize-use-using): this is C

// Once it is set up it must not be moved or copied. Nor must anything else that has LARDER_MEMORY, but for an encoder.
typedef struct {
  LARDER_MEMORY(3100, 185);
} larder_node_t;

// First. It touches no port. `ports` and `main` are copied, and `main` may be null. Each message is composed in
// `buffer`, so its size bounds a batch, and a reading to a little under half of it.
void larder_node_init(larder_node_t* node, const larder_ports_t* ports, char* buffer, size_t size,
                      const larder_lane_options_t* main);

larder_lane_t* larder_main_lane(larder_node_t* node);

typedef struct {
  LARDER_MEMORY(580, 30);
} larder_lane_memory_t;

// Before larder_begin(), and once for each `memory`: lets another lane fill `sectors` of the region, two at least.
larder_lane_t* larder_add_lane(larder_node_t* node, larder_lane_memory_t* memory, const larder_lane_options_t* options,
                               uint32_t sectors);

// Before larder_begin(), for a backend that cannot send receipts. This gives up the promise.
void larder_free_on_puback(larder_node_t* node);  // the adapter has to report PUBACKs
void larder_free_on_echo(larder_node_t* node);  // the node subscribes to its own topic, and waits to hear each reading

// Mounts the region, and formats it if it is blank. If it is refused, nothing is written.
larder_status_t larder_begin(larder_node_t* node, const larder_config_t* config);

// Destroys whatever the region holds, and begins. Readings that were pending are declared `discarded`.
larder_status_t larder_format(larder_node_t* node, const larder_config_t* config);

// Call often. It never waits for an answer, but it does wait for the flash and for a client that blocks.
void larder_poll(larder_node_t* node);

// Just after larder_poll(): how long the next can wait, unless the client has news or there is a new reading.
uint32_t larder_quiet_ms(const larder_node_t* node);

// For a client with one callback, on the node's task: true if the message was Larder's.
bool larder_on_message(larder_node_t* node, const char* topic, const void* payload, size_t size);

// The time from a source such as SNTP or GPS, or from a clock that nothing has checked. False if it is absurd.
bool larder_set_time(larder_node_t* node, int64_t unix_ms, uint32_t error_ms);
bool larder_suggest_time(larder_node_t* node, int64_t unix_ms);

typedef enum { LARDER_TIME_UNKNOWN, LARDER_TIME_ESTIMATED, LARDER_TIME_SYNCED } larder_time_quality_t;

typedef struct {
  int64_t unix_ms;  // meaningless if the quality is unknown
  larder_time_quality_t quality;
} larder_time_t;

larder_time_t larder_time(larder_node_t* node);

// True when every reading has its receipt. To cut power sooner loses nothing that was appended.
bool larder_may_sleep(larder_node_t* node);

// Saves what has been receipted, says when the device will be back, and ends a connection that Larder runs.
void larder_sleep(larder_node_t* node, uint32_t wake_in_s);

typedef enum {
  LARDER_STOPPED,
  LARDER_OFFLINE,
  LARDER_CONNECTED,
  LARDER_NO_RECEIPTS,
  LARDER_STUCK,
  LARDER_CLOCKS_DISAGREE
} larder_health_t;

larder_health_t larder_health(const larder_node_t* node);
const char* larder_health_text(larder_health_t health);

// Over all lanes: the seqs that have no receipt or have to be sent again, and the counters.
uint32_t larder_outstanding(const larder_node_t* node);
larder_stats_t larder_totals(const larder_node_t* node);

// NOLINTEND(modernize-use-using)
