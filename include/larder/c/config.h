// A node's settings. larder/node/config.hpp and larder/pacing/pace.hpp explain each.
#pragma once

#include "memory.h"
#include "ports.h"

// NOLINTBEGIN(modernize-use-using): this is C

// An encoder decides the format of messages. Firmware links only the encoders that it names.
typedef struct {
  LARDER_MEMORY(0, 19);
} larder_encoder_t;

larder_encoder_t larder_json_encoder(void);
larder_encoder_t larder_compact_encoder(void);

// The keys that the plain encoder adds to a reading. A null key is left out.
typedef struct {
  const char* ts;  // in Unix ms; absent if the node does not know the time
  const char* seq;
  const char* stream;     // changes when the seqs start again
  const char* estimated;  // true if the time is not proven, and otherwise absent
} larder_plain_keys_t;

// Returns an encoder that sends each reading as one message on your own topic. If `keys` is null, it adds `ts` and
// `seq`. With `retain`, the broker keeps the last message. Also call larder_free_on_echo() or larder_free_on_puback().
larder_encoder_t larder_plain_encoder(const char* topic, const larder_plain_keys_t* keys, bool retain);

// Returns that encoder with a topic for history. Only the newest reading then goes to its first topic, and it goes
// first.
larder_encoder_t larder_with_history(larder_encoder_t plain, const char* history_topic);

// The topics of a service that does not let you choose them. With these, a node has no will, heartbeat or commands.
typedef struct {
  const char* batches;
  const char* receipts;  // a filter, which may have + and #
} larder_topics_t;

typedef struct {
  uint8_t start_batch;
  uint8_t max_batch;
  uint8_t batch_step;
  uint8_t fallback_batch;
  uint32_t start_gap_min_ms;
  uint32_t start_gap_max_ms;
  uint32_t steady_gap_ms;
  uint32_t fallback_gap_ms;
  uint32_t first_timeout_ms;
  uint32_t min_timeout_ms;
  uint32_t max_timeout_ms;
  uint32_t min_reconnect_ms;
  uint32_t max_reconnect_ms;
  uint8_t max_window;
} larder_pace_t;

larder_pace_t larder_field_pace(void);  // for a fleet that shares a weak uplink; the default
larder_pace_t larder_eager_pace(void);  // for good links and short radio time

// The device id is copied by larder_begin(). Other text must outlive the node.
typedef struct {
  larder_encoder_t encoder;
  const char* device;
  const char* prefix;
  larder_topics_t topics;
  void (*feed_watchdog)(void);
  larder_pace_t pace;
  larder_tick_quality_t tick;  // zeros stand for the board's own, or else for an RC oscillator
  uint32_t heartbeat_s;
  uint32_t max_message;
  uint32_t connect_timeout_ms;
  uint32_t session_expiry_s;
  uint16_t keep_alive_s;
  bool run_connection;
  bool tick_ran_on;
  bool retain;
  bool format_foreign;
  uint16_t max_per_minute;
  const char* child_key;
} larder_config_t;

// Returns the default settings. Always start from these, and change what you need.
larder_config_t larder_default_config(const char* device, larder_encoder_t encoder);

// NOLINTEND(modernize-use-using)
