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
[[gnu::noinline]] inline uint32_t lower_limit(uint32_t a, uint32_t b) { return a == 0 || (b != 0 && b < a) ? b : a; }

inline uint32_t echo_checksum(const char* topic, const void* payload, size_t size) {
  return crc32(crc_of_text(0, topic), payload, size);
}

class Uplink;

// What config.topics links.
struct TopicFilter {
  bool (*matches)(const char* filter, const char* topic, size_t size);
  void (*tell_adapter)(const Uplink& uplink);

  static inline const TopicFilter& calls();
};

class Uplink {
 public:
  using TopicWriter = void (*)(const Uplink& uplink, const LaneOptions& lane, JsonWriter& topic);

  Uplink(AdapterPort adapter, char* buffer, size_t capacity, const char* its_main_name)
      : adapter_(adapter), buffer_(buffer), capacity_(capacity), main_name_(its_main_name) {
    memset(static_cast<void*>(&config_), 0, sizeof config_);
    config_.device = device_;
  }

  // The device id is often made at run time, in a string that is soon gone, so it is copied. A bad one becomes empty.
  void configure(const Config& config) {
    if (&config == &config_) return;  // what follows has been done to these already
    const char* const device = is_valid_name(config.device) ? config.device : "";
    config_ = config;
    config_.device = static_cast<char*>(memmove(device_, device, strlen(device) + 1));
    if (config.topics.batches != nullptr) config_.encoder.topic = config.topics.batches;
    envelope_size_ = larder_envelope_size;
    child_key_size_ = config.child_key != nullptr ? config.child_key.part().size_in_message(config.child_key) : 0;
    write_topic_ = nullptr;
  }

  // After configure(), for plain messages. They have an envelope of their own, and `write_topic` gives their longest
  // topic.
  void make_plain(TopicWriter write_topic, size_t envelope_size) {
    // A pace's gap is for a whole batch of readings.
    if (write_topic_ == nullptr) config_.pace.steady_gap_ms /= larger<uint32_t>(config_.pace.max_batch, 1);
    write_topic_ = write_topic;
    envelope_size_ = static_cast<uint8_t>(envelope_size);
  }

  // The most that a message puts around one reading.
  size_t envelope_size() const { return envelope_size_; }

  // The most that config.child_key adds to that; 0 if it is not valid.
  size_t child_key_size() const { return child_key_size_; }

  // Whether each batch comes back. That holds for the node's life.
  void expect_echoes() { has_echoes_ = true; }
  bool has_echoes() const { return has_echoes_; }

  // After configure(). Other topics need either receipts or a plain sender, so only those link what such topics need.
  void tell_adapter() const {
    if (speaks_larder()) return set_needs(protocol_needs());
    if (config_.topics.receipts != nullptr) config_.topics.receipts.part().tell_adapter(*this);
  }

  static void tell_of_own_topics(const Uplink& self) {
    constexpr size_t room_for_properties = 256;  // which a service may add to a fixed topic
    self.set_needs(Needs{&kind_of_own_topic, &self, self.hears_receipts() ? max_receipt_size + room_for_properties : 0,
                         self.has_echoes_});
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
    JsonWriter will = compose("up/link");
    add_checksum(will.raw("{\"state\":\"offline\"}"), names_composed());
    adapter_.ops->connect(adapter_.adapter,
                          Session(config_.device, speaks_larder() ? buffer_ : nullptr, will.put(0).data(),
                                  config_.session_expiry_s, config_.keep_alive_s, config_.retain));
  }

  // A backend with a topic of its own knows no other, and may hang up on a client that uses one.
  bool speaks_larder() const { return config_.encoder.topic == nullptr; }

  // Starts a message to PREFIX/DEVICE/`levels``name`. The result takes the payload.
  JsonWriter compose(const char* levels, const char* name = "", const char* suffix = "") const {
    JsonWriter topic(buffer_, capacity_);
    return after(topic.raw(config_.prefix).put('/').raw(config_.device).put('/').raw(levels).raw(name).raw(suffix));
  }

  JsonWriter compose_batch(const LaneOptions& lane, const char* suffix = "") const {
    if (speaks_larder()) return compose("up/data/", lane.name, suffix);
    JsonWriter topic(buffer_, capacity_);
    if (write_topic_ != nullptr) {
      write_topic_(*this, lane, topic);
    } else {
      topic.raw(own_topic(lane));
    }
    return after(topic);
  }

  template <class Topic>
  JsonWriter compose_on(const Topic& whole) const {
    JsonWriter topic(buffer_, capacity_);
    whole.write(topic);
    return after(topic);
  }

  const char* own_topic(const LaneOptions& lane) const {
    return lane.topic != nullptr ? lane.topic : config_.encoder.topic;
  }

  bool is_main(const LaneOptions& lane) const { return strcmp(lane.name, main_name_) == 0; }

  bool is_fixed_receipt_topic(const char* topic, size_t size) const {
    const auto& filter = config_.topics.receipts;
    return filter != nullptr && filter.part().matches(filter, topic, size);
  }

  // Of a message that has been composed, as its echo will have it.
  uint32_t checksum(const ByteSink& payload) const {
    return echo_checksum(buffer_, payload.data(), payload.fits() ? payload.size() : 0);
  }

  // The most that the MQTT packet adds to a payload from compose(): its topic, headers, packet id and message expiry.
  size_t packet_overhead(const ByteSink& payload) const {
    return static_cast<size_t>(payload.data() - buffer_) + max_publish_overhead;
  }

  // How large that payload can be if the packet has a `limit`, where 0 is none.
  [[gnu::noinline]] size_t payload_within(uint32_t limit, const ByteSink& payload) const {
    const uint32_t room = limit - smaller(limit, static_cast<uint32_t>(packet_overhead(payload)));
    return limit == 0 || room != static_cast<size_t>(room) ? ~size_t{0} : static_cast<size_t>(room);
  }

  bool publish_batch(const ByteSink& payload, uint32_t expiry_s, uint32_t tag, bool retain = false) const {
    const Message message = {buffer_, payload.data(), payload.size(), expiry_s, tag, retain && config_.retain};
    return payload.fits() && adapter_.ops->publish(adapter_.adapter, message);
  }

  // Anything but a batch.
  bool publish(ByteSink& payload, bool retain = false) const {
    add_checksum(payload, names_composed());
    return speaks_larder() && publish_batch(payload, 0, 0, retain);
  }

  // What a checksum covers of the topic PREFIX/DEVICE`levels``name`. On fixed topics it covers the same.
  uint32_t names(const char* levels, const char* name) const {
    return crc_of_text(crc_of_text(crc_of_text(0, config_.device), levels), name);
  }

  // For an answer on PREFIX/DEVICE/down/`level`. False if it is malformed or damaged.
  bool read_reply(const char* level, const void* payload, size_t size, Reply& reply) const {
    return config_.encoder.replies.read(payload, size, reply) &&
           (!reply.has_checksum || has_sound_checksum(static_cast<const char*>(payload), size, names("/down/", level)));
  }

  // To whatever brings receipts.
  bool subscribe() const {
    compose("down/+");
    const char* filter = config_.topics.receipts;
    if (speaks_larder()) filter = buffer_;
    return filter == nullptr || adapter_.ops->subscribe(adapter_.adapter, filter);
  }

  template <class Topic>
  bool subscribe_to(const Topic& topic) const {
    compose_on(topic);
    return adapter_.ops->subscribe(adapter_.adapter, buffer_);
  }

  // The last level of one of this device's down topics, or null.
  const char* match_down(const char* topic) const {
    return speaks_larder() ? match_down_topic(config_.prefix, config_.device, topic) : nullptr;
  }

 private:
  static constexpr uint8_t larder_envelope_size = 184 + json_checksum_size;

  void set_needs(const Needs& needs) const {
    if (adapter_.ops->set_needs != nullptr) adapter_.ops->set_needs(adapter_.adapter, needs);
  }

  // For an adapter whose client has a task. That task must not walk the lanes, which may change, so all that is no
  // receipt passes for an echo. One that is not has the wrong checksum.
  static MessageKind kind_of_own_topic(const void* context, const char* topic, size_t size) {
    const Uplink& self = *static_cast<const Uplink*>(context);
    if (self.is_fixed_receipt_topic(topic, size)) return MessageKind::answer;
    return self.has_echoes_ ? MessageKind::echo : MessageKind::not_ours;
  }

  uint32_t names_composed() const { return crc_of_text(0, buffer_ + strlen(config_.prefix) + 1); }

  // Ends the topic, and gives the rest of the buffer.
  JsonWriter after(JsonWriter& topic) const {
    topic.put(0);
    return JsonWriter(buffer_ + capacity_ - topic.room(), topic.room());
  }

  AdapterPort adapter_;
  char* buffer_;
  size_t capacity_;
  const char* main_name_;
  TopicWriter write_topic_ = nullptr;
  bool has_echoes_ = false;
  uint8_t child_key_size_ = 0;
  uint8_t envelope_size_ = larder_envelope_size;
  union {            // so that it is not constructed, which would link the JSON wire
    Config config_;  // NOLINT(readability-identifier-naming): it is as private as the union
  };
  char device_[max_name_size + 1] = {};
};

inline const TopicFilter& TopicFilter::calls() {
  static constexpr TopicFilter all = {&matches_filter, &Uplink::tell_of_own_topics};
  return all;
}

}  // namespace detail
}  // namespace larder
