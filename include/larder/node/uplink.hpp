// A node's way to its MQTT client: composes each message in the send buffer, topic first, and hands it to the adapter.
// The buffer holds nothing between two messages, so the application may use it too.
#pragma once

#include "../forward/topics.hpp"
#include "../mqtt/adapter.hpp"
#include "config.hpp"

namespace larder {
namespace detail {

// Of two limits, where 0 is none.
constexpr uint32_t lower_limit(uint32_t a, uint32_t b) { return a == 0 || (b != 0 && b < a) ? b : a; }

class Uplink {
 public:
  Uplink(AdapterPort adapter, char* buffer, size_t capacity)
      : adapter_(adapter), buffer_(buffer), capacity_(capacity) {}

  // The device id is often made at run time, in a string that is soon gone, so it is copied. A bad one becomes empty.
  void configure(const Config& config) {
    const char* const device = is_valid_name(config.device) ? config.device : "";
    config_ = config;
    config_.device = static_cast<char*>(memmove(device_, device, strlen(device) + 1));
    if (adapter_.ops->set_needs != nullptr) adapter_.ops->set_needs(adapter_.adapter, protocol_needs());
  }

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
  bool speaks_larder() const { return config_.encoder.topic == nullptr; }

  // Starts a message to PREFIX/DEVICE/`levels``name`. The result takes the payload.
  JsonWriter compose(const char* levels, const char* name = "") const {
    JsonWriter topic(buffer_, capacity_);
    if (speaks_larder()) {
      topic.raw(config_.prefix).put('/').raw(config_.device).put('/').raw(levels).raw(name);
    } else {
      topic.raw(config_.encoder.topic);
    }
    topic.put(0);
    return JsonWriter(buffer_ + capacity_ - topic.room(), topic.room());
  }

  JsonWriter compose_batch(const char* lane) const { return compose("up/data/", lane); }

  // The most that the MQTT packet adds to a payload from compose(): its topic, headers, packet id and message expiry.
  size_t packet_overhead(const ByteSink& payload) const { return static_cast<size_t>(payload.data() - buffer_) + 13; }

  bool publish_batch(const ByteSink& payload, uint32_t expiry_s, uint32_t tag, bool retain = false) const {
    const Message message = {buffer_, payload.data(), payload.size(), expiry_s, tag, retain && config_.retain};
    return payload.fits() && adapter_.ops->publish(adapter_.adapter, message);
  }

  // Anything but a batch.
  bool publish(const ByteSink& payload, bool retain = false) const {
    return speaks_larder() && publish_batch(payload, 0, 0, retain);
  }

  bool subscribe() const {
    compose("down/+");
    return !speaks_larder() || adapter_.ops->subscribe(adapter_.adapter, buffer_);
  }

  // The last level of one of this device's down topics, or null.
  const char* match_down(const char* topic) const { return match_down_topic(config_.prefix, config_.device, topic); }

 private:
  AdapterPort adapter_;
  char* buffer_;
  size_t capacity_;
  Config config_{"", Encoder(nullptr, Encoder::Ops(), Encoder::Replies(), 1)};
  char device_[max_name_size + 1] = {};
};

}  // namespace detail
}  // namespace larder
