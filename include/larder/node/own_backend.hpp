// What a node does differently for a backend that is not Larder's receiver: it has topics of its own, or the broker's
// echo or PUBACK frees a reading.
#pragma once

#include "node_parts.hpp"
#include "own_topics.hpp"

namespace larder {
namespace detail {

// The node calls through these, so firmware with Larder's receiver links none of it.
struct OwnBackend {
  Status (*set_up)(NodeParts& parts);  // after Uplink::configure(). Returns ok, or what is wrong with the settings
  bool (*keep_subscribed_to_echoes)(NodeParts& parts);  // false while nothing may be sent
  bool (*on_message)(NodeParts& parts, const char* topic, const void* payload, size_t size);  // true if it was ours
  void (*on_answer)(NodeParts& parts, uint32_t name);  // a PUBACK's tag, or an echo's checksum
};

namespace own_backend {

inline Status check(const NodeParts& parts) {
  const Uplink& uplink = parts.uplink;
  const Encoder& encoder = uplink.config().encoder;
  const char* const receipts = uplink.config().topics.receipts;
  for (const LaneParts& lane : parts.sender.lanes()) {
    if (!is_topic_or_null(lane.store.options().topic)) return Status::bad_topic;
  }
  if (!is_topic_or_null(encoder.topic)) return Status::bad_topic;
  if (receipts != nullptr && (*receipts == 0 || uplink.speaks_larder() || encoder.is_plain())) return Status::bad_topic;
  if (encoder.is_plain() && encoder.keys.size() > PlainKeys::max_size) return Status::keys_too_long;
  if (uplink.hears_echoes() && uplink.speaks_larder()) return Status::echo_needs_topic;
  // Something has to free the readings.
  return uplink.hears_receipts() || parts.sender.frees_without_receipts() ? Status::ok : Status::bad_config;
}

inline Status set_up(NodeParts& parts) {
  constexpr size_t room_for_properties = 256;  // which a service may add to a fixed topic
  Uplink& uplink = parts.uplink;
  const Encoder& encoder = uplink.config().encoder;
  uplink.use_own_topics(&write_own_topic);
  if (encoder.is_plain()) uplink.set_envelope_size(encoder.keys.size() + PlainKeys::max_values_size);
  if (!uplink.speaks_larder()) {
    const size_t answer_size = uplink.hears_receipts() ? max_receipt_size + room_for_properties : 0;
    uplink.tell_adapter(Needs{&kind_of_own_topic, &uplink, answer_size, uplink.hears_echoes()});
  }
  return check(parts);
}

inline bool subscribe_to_echoes(const NodeParts& parts) {
  for (const LaneParts& lane : parts.sender.lanes()) {
    if (!parts.uplink.subscribe_to_echoes(lane.store.options())) return false;
  }
  return parts.uplink.subscribe();
}

inline bool keep_subscribed_to_echoes(NodeParts& parts) {
  Sender& sender = parts.sender;
  const Encoder& encoder = parts.uplink.config().encoder;
  const bool may_hear_old_copy = encoder.retain && encoder.keys.seq == nullptr;
  const uint32_t now_ms = parts.timebase.now_ms();
  if (!sender.is_subscribed() && !(may_hear_old_copy && sender.has_in_flight())) {
    if (subscribe_to_echoes(parts)) sender.on_subscribed();
    if (may_hear_old_copy) parts.retained.start(sender.lanes().count(), now_ms, sender.timeout_ms());
  }
  return !may_hear_old_copy || (sender.is_subscribed() && parts.retained.remaining_ms(now_ms) == 0);
}

inline void on_answer(NodeParts& parts, uint32_t name) {
  parts.timebase.advance();
  parts.retained.on_message();
  if (parts.sender.on_broker_answer(name)) parts.announcer.on_readings_receipted();
}

inline bool is_echo(const NodeParts& parts, const char* topic) {
  for (const LaneParts& lane : parts.sender.lanes()) {
    if (parts.uplink.hears_echoes() && is_own_topic(parts.uplink, lane.store.options(), topic)) return true;
  }
  return false;
}

inline bool on_message(NodeParts& parts, const char* topic, const void* payload, size_t size) {
  if (is_echo(parts, topic)) {
    on_answer(parts, echo_checksum(topic, payload, size));
    return true;
  }
  // A service with fixed topics has the same one for the application's own messages.
  Reply reply;
  if (!is_fixed_receipt_topic(parts.uplink, topic, strlen(topic))) return false;
  if (!parts.uplink.read_reply("receipt", payload, size, reply) || !reply.has_range()) return false;
  parts.timebase.advance();
  parts.on_receipt(reply);
  return true;
}

inline const OwnBackend* calls() {
  static constexpr OwnBackend all = {&set_up, &keep_subscribed_to_echoes, &on_message, &on_answer};
  return &all;
}

}  // namespace own_backend
}  // namespace detail
}  // namespace larder
