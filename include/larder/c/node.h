// A node and its calls. Make them all from one task. larder/node/node_base.hpp says more of each.
#pragma once

#include "config.h"
#include "lane.h"

// NOLINTBEGIN(modernize-use-using): this is C

// Do not move or copy a node once it is set up. The same holds for every type with LARDER_MEMORY, except an encoder.
typedef struct {
  LARDER_MEMORY(3100, 185);
} larder_node_t;

// Sets up a node, without calling any port. Call it first. `ports` and `main` are copied, and `main` may be null. Each
// message is built in `buffer`, so a batch must fit in it, and a reading in a little under half of it.
void larder_node_init(larder_node_t* node, const larder_ports_t* ports, char* buffer, size_t size,
                      const larder_lane_options_t* main);

larder_lane_t* larder_main_lane(larder_node_t* node);

typedef struct {
  LARDER_MEMORY(580, 30);
} larder_lane_memory_t;

// Adds a lane that may fill `sectors` of the region, two at least, and returns it. Call it before larder_begin(), and
// only once for each `memory`.
larder_lane_t* larder_add_lane(larder_node_t* node, larder_lane_memory_t* memory, const larder_lane_options_t* options,
                               uint32_t sectors);

// For a backend that sends no receipts, call one of these before larder_begin(). A reading is then freed when the
// broker has it, so one that the broker or the backend drops is lost.
void larder_free_on_puback(larder_node_t* node);  // the adapter has to report PUBACKs
void larder_free_on_echo(larder_node_t* node);  // the node subscribes to its own topic, and waits to hear each reading

// Starts the node: mounts the region, and formats it if it is blank. A region that it refuses is left unchanged.
larder_status_t larder_begin(larder_node_t* node, const larder_config_t* config);

// Erases whatever the region holds, and starts the node. Readings that were pending are declared `discarded`.
larder_status_t larder_format(larder_node_t* node, const larder_config_t* config);

// Does the node's work, so call it often. It waits for the flash and for a client that blocks, but never for an answer.
void larder_poll(larder_node_t* node);

// Returns how long the next larder_poll() can wait, unless the client has news or a reading is appended. Call it just
// after larder_poll().
uint32_t larder_quiet_ms(const larder_node_t* node);

// Gives the node a message from the client's callback, on the node's task. Returns true if the message was for Larder.
bool larder_on_message(larder_node_t* node, const char* topic, const void* payload, size_t size);

// Gives the node the time from a source such as SNTP or GPS. Returns false if the time is not plausible.
bool larder_set_time(larder_node_t* node, int64_t unix_ms, uint32_t error_ms);
// Gives the node the time from a clock that nothing has checked. Returns false if the time is not plausible.
bool larder_suggest_time(larder_node_t* node, int64_t unix_ms);

typedef enum { LARDER_TIME_UNKNOWN, LARDER_TIME_ESTIMATED, LARDER_TIME_SYNCED } larder_time_quality_t;

typedef struct {
  int64_t unix_ms;  // meaningless if the quality is unknown
  larder_time_quality_t quality;
} larder_time_t;

larder_time_t larder_time(larder_node_t* node);

// Returns true when every reading has its receipt. Cutting power sooner loses nothing that was appended.
bool larder_may_sleep(larder_node_t* node);

// Prepares for sleep: saves the receipts, announces when the device will be back, and ends a connection that Larder
// runs.
void larder_sleep(larder_node_t* node, uint32_t wake_in_s);

typedef enum {
  LARDER_STOPPED,
  LARDER_OFFLINE,
  LARDER_CONNECTED,
  LARDER_NO_RECEIPTS,
  LARDER_STUCK,
  LARDER_CLOCKS_DISAGREE,
  LARDER_NO_ECHO
} larder_health_t;

larder_health_t larder_health(const larder_node_t* node);
const char* larder_health_text(larder_health_t health);

// Returns how many seqs, in all lanes, have no receipt or have to be sent again.
uint32_t larder_outstanding(const larder_node_t* node);
// Returns the counters of all lanes together.
larder_stats_t larder_totals(const larder_node_t* node);

// NOLINTEND(modernize-use-using)
