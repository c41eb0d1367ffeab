// The device's side of the topic tree, PREFIX/DEVICE/up/... and PREFIX/DEVICE/down/...
#pragma once

#include <string.h>

#include "../mqtt/adapter.hpp"
#include "checksum.hpp"

namespace larder {
namespace detail {

// The last level of one of this device's down topics, or null if `topic` is any other.
inline const char* match_down_topic(const char* prefix, const char* device, const char* topic) {
  const char* const parts[] = {prefix, device, "down"};
  for (const char* part : parts) {
    const size_t size = strlen(part);
    if (strncmp(topic, part, size) != 0 || topic[size] != '/') return nullptr;
    topic += size + 1;
  }
  return topic;
}

template <size_t Size>
bool topic_ends_with(const char* topic, size_t topic_size, const char (&end)[Size]) {
  return topic_size >= Size && memcmp(topic + topic_size - (Size - 1), end, Size - 1) == 0;
}

// Goes by a topic's end alone, and the node checks the rest later.
inline MessageKind kind_of_topic(const void* /*context*/, const char* topic, size_t size) {
  if (topic_ends_with(topic, size, "/down/command")) return MessageKind::command;
  const bool is_answer = topic_ends_with(topic, size, "/down/receipt") || topic_ends_with(topic, size, "/down/time");
  return is_answer ? MessageKind::answer : MessageKind::not_ours;
}

// As MQTT matches a subscription's filter, with its + and #.
inline bool matches_filter(const char* filter, const char* topic, size_t size) {
  const char* const end = topic + size;
  for (; *filter != 0; ++filter) {
    if (*filter == '#' || (topic == end && strcmp(filter, "/#") == 0)) return true;
    if (*filter != '+' && (topic == end || *topic++ != *filter)) return false;
    while (*filter == '+' && topic != end && *topic != '/') ++topic;
  }
  return topic == end;
}

constexpr size_t max_receipt_size = 151 + json_checksum_size;

// A receipt's topic has "receipt" where the filter has "+". One with a checksum comes at QoS 0, without the two bytes
// of a packet id for which an adapter allows.
constexpr Needs protocol_needs() { return Needs{&kind_of_topic, nullptr, max_receipt_size + 6 - 2, false}; }

}  // namespace detail
}  // namespace larder
