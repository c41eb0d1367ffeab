// A node's settings. The device id is copied; other text must outlive the node.
#pragma once

#include <string.h>

#include "../clock/tick_quality.hpp"
#include "../forward/larder_json.hpp"
#include "../forward/topics.hpp"
#include "../pacing/pace.hpp"
#include "setting.hpp"

namespace larder {

namespace detail {

struct Dialler;      // in connection.hpp
struct TopicFilter;  // in uplink.hpp

struct ChildKey {
  uint8_t (*size_in_message)(const char* keys);  // at most; 0 if they are not valid

  static const ChildKey& calls() {
    static constexpr ChildKey all = {&measure};
    return all;
  }

 private:
  static uint8_t measure(const char* keys) {
    return static_cast<uint8_t>(is_valid_child_key(keys) ? strlen(keys) + 15 : 0);
  }
};

}  // namespace detail

// For a service whose topics are fixed. The node then uses no others, so it has no will, heartbeat or commands.
struct FixedTopics {
  const char* batches;
  detail::Setting<const char*, detail::TopicFilter> receipts;  // a filter, which may have + and #
};

struct Config {
  // With the JSON wire. This is inlined, so that firmware which then sets another encoder does not link that wire.
  [[gnu::always_inline]] Config(const char* device_id = "")  // NOLINT(google-explicit-constructor)
      : device(device_id), encoder(larder_encoder()) {}
  // With another encoder, for firmware that must not link the JSON wire whatever the optimiser does.
  [[gnu::always_inline]] Config(const char* device_id, const Encoder& its_encoder)
      : device(device_id), encoder(its_encoder) {}

  const char* device;                  // the id: 1 to 64 of A-Z a-z 0-9 _ . : -
  const char* prefix = "larder";       // the topics' first levels; 128 bytes at most
  FixedTopics topics = FixedTopics();  // in place of the prefix
  Pace pace = field_pace();            // how fast to send
  TickQuality tick = board_tick();     // how accurate the board's tick is
  Encoder encoder;                     // the format of batches: larder_encoder(), unless another is given
  void (*feed_watchdog)() = nullptr;   // called for each sector during long work on flash
  // How often the counters are sent while they have news or no readings flow; 0 for never, and 24 days at most. An idle
  // lane then also asks whether the database still has its readings.
  uint32_t heartbeat_s = 900;
  uint32_t max_message = 0;             // the broker's limit on a whole MQTT packet, in bytes; 0 if that is not known
  uint32_t connect_timeout_ms = 15000;  // these three are for run_connection
  uint32_t session_expiry_s = 1800;     // needs MQTT 5
  uint16_t keep_alive_s = 30;
  bool tick_ran_on = false;     // the tick has counted without a break since the last run, as through deep sleep
  bool retain = true;           // false for a broker that refuses retained messages
  bool format_foreign = false;  // begin() erases a region that holds something other than a journal
  uint16_t max_per_minute = 0;  // the service's limit on messages; 0 if it has none
  // Larder connects, backs off and leaves a will; otherwise the application connects.
  detail::Setting<bool, detail::Dialler> run_connection;
  // For a gateway: the keys of a reading that say which sensor it is from, with commas between them; 64 bytes at most.
  detail::Setting<const char*, detail::ChildKey> child_key;
};

constexpr size_t max_name_size = 64;

// Whether `name` can be a device id or a lane name.
inline bool is_valid_name(const char* name) {
  if (name == nullptr) return false;
  const size_t size = strlen(name);
  for (; *name != 0; ++name) {
    const int letter = *name | 0x20;
    const bool valid =
        (letter >= 'a' && letter <= 'z') || (*name >= '-' && *name <= ':' && *name != '/') || *name == '_';
    if (!valid) return false;
  }
  return size >= 1 && size <= max_name_size;
}

namespace detail {
inline bool is_topic_or_null(const char* topic) {
  return topic == nullptr || (*topic != 0 && strpbrk(topic, "+#") == nullptr);
}
}  // namespace detail

inline bool is_valid_prefix(const char* prefix) {
  const size_t size = strlen(prefix);
  return detail::is_topic_or_null(prefix) && size <= 128 && prefix[size - 1] != '/';
}

}  // namespace larder
