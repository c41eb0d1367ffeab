// An MQTT message, and what its way here says about when it was sent.
#pragma once

#include "model.hpp"

namespace larder::server {

inline constexpr std::int64_t unknown_wait_ms = std::numeric_limits<std::int64_t>::max();

struct Message {
  std::string topic;
  std::string payload;
  bool retained = false;
  std::int64_t waited_ms = 0;  // the longest that it can have waited in the broker's queue; QueueWatch tells
};

// The message was sent at this time or later. 0 if it may be of any age.
inline UnixMs sent_since(const Message& message, UnixMs now) {
  return message.retained || message.waited_ms > now ? 0 : now - message.waited_ms;
}

}  // namespace larder::server
