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

inline void write_plain_topic(const Uplink& uplink, const LaneOptions& lane, JsonWriter& topic) {
  state_topic(uplink, lane).write(topic);
}

}  // namespace detail
}  // namespace larder
