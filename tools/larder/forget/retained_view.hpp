// One connection that shows which of a device's topics the broker retains, and changes them.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "common/mqtt_connection.hpp"

namespace larder::cli {

using TopicSet = std::set<std::string>;

// Every member throws Failure if the connection ends or the deadline passes.
class RetainedView {
 public:
  using Steady = std::chrono::steady_clock;

  struct Target {
    BrokerAccess broker;
    MqttMessage notice;  // tells the receivers what is forgotten
    bool retain;         // false for a broker that takes no retained message
    Steady::time_point deadline;
  };

  // Subscribes to `filters` and to the notice's topic, and publishes the notice. That comes back behind the retained
  // messages, so then they are all here.
  RetainedView(const Target& target, TopicSet filters);

  // What the broker retained when the view was opened.
  [[nodiscard]] const TopicSet& topics() const { return retained_; }

  // A broker also acknowledges a message that its access rules deny, so only a new view shows whether this worked.
  void clear(const std::string& topic) { publish({topic, "", target_.retain}); }

  // Publishes to a topic that one of the filters matches, and requires the message to come back.
  void publish_and_hear(const MqttMessage& message);

 private:
  void publish(const MqttMessage& message);
  template <typename Condition>
  void wait_until(const Condition& condition);
  [[noreturn]] void fail_on_close() const;

  Target target_;
  MqttConnection connection_;
  TopicSet retained_;
  std::set<std::pair<std::string, std::string>> heard_;  // topics and payloads
  bool is_first_in_doubt_ = false;
};

}  // namespace larder::cli
