// A node's way to its MQTT client: composes each message in the send buffer, topic first, and hands it to the adapter.
// The buffer holds nothing between two messages, so the application may use it too.
#pragma once

#include "../forward/topics.hpp"
#include "../mqtt/adapter.hpp"
#include "config.hpp"
#include "lane_options.hpp"

namespace larder {
namespace detail {

// Of two limits, where 0 is none.
constexpr uint32_t lower_limit(uint32_t a, uint32_t b) { return a == 0 || (b != 0 && b < a) ? b : a; }

inline uint32_t echo_checksum(const char* topic, const void* payload, size_t size) {
  return crc32(crc32(0, topic, strlen(topic)), payload, size);
}

class Uplink {
 public:
  Uplink(AdapterPort adapter, char* buffer, size_t capacity, const char* main_name)
      : adapter_(adapter), buffer_(buffer), capacity_(capacity), main_name_(main_name) {}

  // The device id is often made at run time, in a string that is soon gone, so it is copied. A bad one becomes empty.
  void configure(const Config& config) {
    const char* const device = is_valid_name(config.device) ? config.device : "";
    config_ = config;
    config_.device = static_cast<char*>(memmove(device_, device, strlen(device) + 1));
    if (config.topics.batches != nullptr) config_.encoder.topic = config.topics.batches;
    // A pace's gap is for a whole batch of readings.
    if (config.encoder.is_plain()) config_.pace.steady_gap_ms /= larger<uint32_t>(config.pace.max_batch, 1);
  }

  void tell_adapter(const Needs& needs) const {
    if (adapter_.ops->set_needs != nullptr) adapter_.ops->set_needs(adapter_.adapter, needs);
  }

  void hear_echoes() { hears_echoes_ = true; }
  bool hears_echoes() const { return !is_lean && hears_echoes_; }
  bool may_echo_old_copy() const {
    return hears_echoes() && config_.encoder.retain && config_.encoder.keys.seq == nullptr;
  }
  bool hears_receipts() const { return speaks_larder() || config_.topics.receipts != nullptr; }

  const Config& config() const { return config_; }

  LinkState poll(Inbox& inbox) const { return adapter_.ops->poll(adapter_.adapter, inbox); }
  bool can_connect() const { return adapter_.ops->connect != nullptr && adapter_.ops->disconnect != nullptr; }
  void disconnect() const { adapter_.ops->disconnect(adapter_.adapter); }

  // The adapter's limits, with the lower of its own limit on a message and the one in the settings.
  AdapterLimits limits() const {
    AdapterLimits known = adapter_.ops->limits != nullptr ? adapter_.ops->limits(adapter_.adapter) : AdapterLimits();
    known.max_message = lower_limit(known.max_message, config_.max_message);
    return known;
  }

  void connect() const {
    compose("up/link");
    adapter_.ops->connect(adapter_.adapter,
                          Session(config_.device, speaks_larder() ? buffer_ : nullptr, "{\"state\":\"offline\"}",
                                  config_.session_expiry_s, config_.keep_alive_s, config_.retain));
  }

  // A backend with a topic of its own knows no other, and may hang up on a client that uses one.
  bool speaks_larder() const { return is_lean || config_.encoder.topic == nullptr; }

  // Starts a message to PREFIX/DEVICE/`levels``name`. The result takes the payload.
  JsonWriter compose(const char* levels, const char* name = "") const {
    JsonWriter topic(buffer_, capacity_);
    return after(topic.raw(config_.prefix).put('/').raw(config_.device).put('/').raw(levels).raw(name));
  }

  JsonWriter compose_batch(const LaneOptions& lane) const {
    if (speaks_larder()) return compose("up/data/", lane.name);
    JsonWriter topic(buffer_, capacity_);
    write_own_topic(topic, lane);
    return after(topic);
  }

  // Whether a lane's batches go to this topic of the team's. It does not touch the buffer, so any task may ask.
  bool is_own_topic(const LaneOptions& lane, const char* topic, size_t size) const {
    const char* const base = own_topic(lane);
    const size_t base_size = strlen(base);
    const size_t name_size = has_own_level(lane) ? strlen(lane.name) : 0;
    if (size != base_size + (name_size == 0 ? 0 : 1 + name_size) || memcmp(topic, base, base_size) != 0) return false;
    return name_size == 0 || (topic[base_size] == '/' && memcmp(topic + base_size + 1, lane.name, name_size) == 0);
  }

  // Of a message that has been composed, as its echo will have it.
  uint32_t checksum(const ByteSink& payload) const {
    return echo_checksum(buffer_, payload.data(), payload.fits() ? payload.size() : 0);
  }

  // The most that the MQTT packet adds to a payload from compose(): its topic, headers, packet id and message expiry.
  size_t packet_overhead(const ByteSink& payload) const {
    return static_cast<size_t>(payload.data() - buffer_) + max_publish_overhead;
  }

  bool publish_batch(const ByteSink& payload, uint32_t expiry_s, uint32_t tag, bool retain = false) const {
    const Message message = {buffer_, payload.data(), payload.size(), expiry_s, tag, retain && config_.retain};
    return payload.fits() && adapter_.ops->publish(adapter_.adapter, message);
  }

  // Anything but a batch.
  bool publish(const ByteSink& payload, bool retain = false) const {
    return speaks_larder() && publish_batch(payload, 0, 0, retain);
  }

  // To whatever brings receipts.
  bool subscribe() const {
    compose("down/+");
    return !hears_receipts() ||
           adapter_.ops->subscribe(adapter_.adapter, speaks_larder() ? buffer_ : config_.topics.receipts);
  }

  bool subscribe_to_echoes(const LaneOptions& lane) const {
    compose_batch(lane);
    return adapter_.ops->subscribe(adapter_.adapter, buffer_);
  }

  bool is_fixed_receipt_topic(const char* topic, size_t size) const {
    return !is_lean && config_.topics.receipts != nullptr && matches_filter(config_.topics.receipts, topic, size);
  }

  // The last level of one of this device's down topics, or null.
  const char* match_down(const char* topic) const {
    if (is_fixed_receipt_topic(topic, strlen(topic))) return "receipt";
    return match_down_topic(config_.prefix, config_.device, topic);
  }

 private:
  // Ends the topic, and gives the rest of the buffer.
  JsonWriter after(JsonWriter& topic) const {
    topic.put(0);
    return JsonWriter(buffer_ + capacity_ - topic.room(), topic.room());
  }

  const char* own_topic(const LaneOptions& lane) const {
    return lane.topic != nullptr ? lane.topic : config_.encoder.topic;
  }

  // A plain message does not name its stream, so the seqs of two lanes on one topic would pass for repeats.
  bool has_own_level(const LaneOptions& lane) const {
    return lane.topic == nullptr && config_.encoder.is_plain() && strcmp(lane.name, main_name_) != 0;
  }

  void write_own_topic(JsonWriter& topic, const LaneOptions& lane) const {
    topic.raw(own_topic(lane));
    if (has_own_level(lane)) topic.put('/').raw(lane.name);
  }

  AdapterPort adapter_;
  char* buffer_;
  size_t capacity_;
  const char* main_name_;
  bool hears_echoes_ = false;
  Config config_{"", Encoder(nullptr, Encoder::Ops(), Encoder::Replies(), 1)};
  char device_[max_name_size + 1] = {};
};

}  // namespace detail
}  // namespace larder
