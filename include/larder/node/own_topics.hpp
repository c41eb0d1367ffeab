// The topics of a node whose backend has its own: where each lane's batches go, and what comes back.
// None of this touches the send buffer, so any task may ask.
#pragma once

#include "uplink.hpp"

namespace larder {
namespace detail {

inline bool is_topic_or_null(const char* topic) {
  return topic == nullptr || (*topic != 0 && strpbrk(topic, "+#") == nullptr);
}

inline const char* own_topic_base(const Uplink& uplink, const LaneOptions& lane) {
  return lane.topic != nullptr ? lane.topic : uplink.config().encoder.topic;
}

// A plain message does not name its stream, so the seqs of two lanes on one topic would pass for repeats.
inline bool has_own_level(const Uplink& uplink, const LaneOptions& lane) {
  return lane.topic == nullptr && uplink.config().encoder.is_plain() && strcmp(lane.name, uplink.main_name()) != 0;
}

inline void write_own_topic(const Uplink& uplink, const LaneOptions& lane, JsonWriter& topic) {
  topic.raw(own_topic_base(uplink, lane));
  if (has_own_level(uplink, lane)) topic.put('/').raw(lane.name);
}

inline bool is_own_topic(const Uplink& uplink, const LaneOptions& lane, const char* topic) {
  const char* const base = own_topic_base(uplink, lane);
  if (strncmp(topic, base, strlen(base)) != 0) return false;
  const char* const rest = topic + strlen(base);
  return has_own_level(uplink, lane) ? *rest == '/' && strcmp(rest + 1, lane.name) == 0 : *rest == 0;
}

inline bool is_fixed_receipt_topic(const Uplink& uplink, const char* topic, size_t size) {
  const char* const filter = uplink.config().topics.receipts;
  return filter != nullptr && matches_filter(filter, topic, size);
}

// For an adapter whose client has a task. That task must not walk the lanes, which may change, so all that is no
// receipt passes for an echo. One that is not has the wrong checksum.
inline MessageKind kind_of_own_topic(const void* context, const char* topic, size_t size) {
  const Uplink& uplink = *static_cast<const Uplink*>(context);
  if (is_fixed_receipt_topic(uplink, topic, size)) return MessageKind::answer;
  return uplink.hears_echoes() ? MessageKind::echo : MessageKind::not_ours;
}

}  // namespace detail
}  // namespace larder
