// The topics of a backend that has no receipts.
#pragma once

#include "../node/uplink.hpp"

namespace larder {
namespace detail {

struct PlainTopic {
  void write(JsonWriter& topic) const {
    topic.raw(base);
    if (level != nullptr) topic.put('/').raw(level);
  }

  size_t size() const { return strlen(base) + (level != nullptr ? 1 + strlen(level) : 0); }

  bool is(const char* topic) const {
    if (strncmp(topic, base, strlen(base)) != 0) return false;
    const char* const rest = topic + strlen(base);
    return level != nullptr ? *rest == '/' && strcmp(rest + 1, level) == 0 : *rest == 0;
  }

  const char* base;
  const char* level;  // or null
};

// A plain message does not name its stream, so the seqs of two lanes on one topic would pass for repeats.
inline PlainTopic state_topic(const Uplink& uplink, const LaneOptions& lane) {
  const bool has_level = lane.topic == nullptr && uplink.config().encoder.is_plain && !uplink.is_main(lane);
  return PlainTopic{uplink.own_topic(lane), has_level ? lane.name : nullptr};
}

// Without one, that is the state topic.
inline PlainTopic history_topic(const Uplink& uplink, const LaneOptions& lane) {
  const char* const base = uplink.config().encoder.history_topic;
  return base == nullptr ? state_topic(uplink, lane) : PlainTopic{base, uplink.is_main(lane) ? nullptr : lane.name};
}

// So a reading that append takes fits on either.
inline void write_longer_topic(const Uplink& uplink, const LaneOptions& lane, JsonWriter& topic) {
  const PlainTopic state = state_topic(uplink, lane);
  const PlainTopic history = history_topic(uplink, lane);
  (history.size() > state.size() ? history : state).write(topic);
}

}  // namespace detail
}  // namespace larder
