// Copies settings and counters between their C structs and their C++ ones.
#pragma once

#include <larder/larder.h>

#include <larder/larder.hpp>

#include "memory.hpp"

namespace larder {
namespace c {

// Each list of fields serves both directions.
template <class To, class From>
To copy_pace(const From& from) {
  return To{from.start_batch,      from.max_batch,        from.batch_step,     from.fallback_batch,
            from.start_gap_min_ms, from.start_gap_max_ms, from.steady_gap_ms,  from.fallback_gap_ms,
            from.first_timeout_ms, from.min_timeout_ms,   from.max_timeout_ms, from.min_reconnect_ms,
            from.max_reconnect_ms, from.max_window};
}

template <class To, class From>
void copy_config(To& to, const From& from) {
  to.device = from.device;
  to.prefix = from.prefix;
  to.topics = {from.topics.batches, from.topics.receipts};
  to.feed_watchdog = from.feed_watchdog;
  to.pace = copy_pace<decltype(to.pace)>(from.pace);
  to.tick = {from.tick.tolerance_ppm, from.tick.stability_ppm};
  to.heartbeat_s = from.heartbeat_s;
  to.max_message = from.max_message;
  to.connect_timeout_ms = from.connect_timeout_ms;
  to.session_expiry_s = from.session_expiry_s;
  to.keep_alive_s = from.keep_alive_s;
  to.run_connection = from.run_connection;
  to.tick_ran_on = from.tick_ran_on;
  to.retain = from.retain;
  to.format_foreign = from.format_foreign;
  to.max_per_minute = from.max_per_minute;
  to.child_key = from.child_key;
}

template <class To, class From>
To copy_wake_plan(const From& from) {
  To to;
  to.period_s = from.period_s;
  to.connect_every_s = from.connect_every_s;
  to.max_retry_s = from.max_retry_s;
  to.budget_ms = from.budget_ms;
  return to;
}

// C copies an encoder as a struct of its own type, so it goes in and out as bytes.
inline larder_encoder_t to_c(const Encoder& encoder) {
  larder_encoder_t bytes = larder_encoder_t();
  memcpy(place_for<Encoder>(&bytes).address, &encoder, sizeof encoder);
  return bytes;
}

inline Encoder from_c(const larder_encoder_t& bytes) {
  Encoder encoder(nullptr, Encoder::Ops(), Encoder::Replies());
  memcpy(static_cast<void*>(&encoder), &bytes, sizeof encoder);
  return encoder;
}

inline Config from_c(const larder_config_t& given) {
  Config config(given.device, from_c(given.encoder));
  copy_config(config, given);
  return config;
}

inline LaneOptions from_c(const larder_lane_options_t* given) {
  LaneOptions options;
  if (given == nullptr) return options;
  if (given->name != nullptr) options.name = given->name;
  options.max_age_s = given->max_age_s;
  options.priority = given->priority;
  options.drop_oldest = given->drop_oldest;
  options.topic = given->topic;
  return options;
}

inline PlainKeys from_c(const larder_plain_keys_t* given) {
  return given != nullptr ? PlainKeys(given->ts, given->seq, given->stream, given->estimated) : PlainKeys();
}

inline larder_stats_t to_c(const LaneStats& stats) {
  return larder_stats_t{stats.pending, stats.free_bytes, stats.refused, stats.lost, stats.wear};
}

inline larder_status_t to_c(Status status) { return static_cast<larder_status_t>(status.code()); }

}  // namespace c
}  // namespace larder
