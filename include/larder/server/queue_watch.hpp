// Finds how long messages have waited at the broker, which MQTT does not say.
//
// The receiver sends itself a marker that holds the time. It joins the same queue as the devices' messages, so all
// that arrives after it reached the broker after that time: whether the receiver was away, or is slow.
#pragma once

#include "json_scalars.hpp"
#include "message.hpp"

namespace larder::server {

class QueueWatch {
 public:
  static constexpr UnixMs marker_every_ms = 1000;

  // Subscribe to `topic` at QoS 1, outside any shared subscription. Topics::marker() gives one.
  explicit QueueWatch(std::string topic) : topic_(std::move(topic)) {}

  [[nodiscard]] const std::string& topic() const { return topic_; }

  // When the last marker that came back was sent, or 0: the receiver has heard all that the broker had by then.
  [[nodiscard]] UnixMs caught_up_to() const { return caught_up_to_; }

  // Call on each new connection.
  void restart() { sent_at_ = caught_up_to_ = 0; }

  // A marker to publish at QoS 1, if one is due.
  std::optional<Message> marker_due(UnixMs now) {
    if (sent_at_ != 0 && now >= sent_at_ && now - sent_at_ < marker_every_ms) return std::nullopt;
    sent_at_ = now;
    return Message{topic_, std::to_string(now)};
  }

  // Call for each message in the order of arrival. Sets its `waited_ms`, or returns false if it is a marker.
  bool admit(Message& message, UnixMs now) {
    if (message.topic == topic_) {
      const UnixMs sent = detail::parse_as<UnixMs>(message.payload).value_or(0);
      if (!message.retained && sent > 0 && sent <= now) caught_up_to_ = sent;
      return false;
    }
    const std::int64_t behind = now - caught_up_to_;
    // Even an empty queue leaves the last marker one interval old.
    message.waited_ms = caught_up_to_ == 0 ? unknown_wait_ms : behind < 2 * marker_every_ms ? 0 : behind;
    return true;
  }

 private:
  std::string topic_;
  UnixMs sent_at_ = 0;
  UnixMs caught_up_to_ = 0;
};

}  // namespace larder::server
