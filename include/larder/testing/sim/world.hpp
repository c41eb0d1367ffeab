// What the devices of a simulated fleet share.
#pragma once

#include "plain_consumer.hpp"

namespace larder::sim {

struct World {
  using Trace = std::function<void(int64_t unix_ms, const std::string& line)>;

  template <class... Values>
  void note(std::string_view who, std::string_view what, const Values&... values) const {
    if (trace) trace(timeline.unix_ms(), std::string(who) + ' ' + words(what, values...));
  }

  void add_breach(std::string_view who, const std::string& what, Promise promise = Promise::arrives) {
    result.breaches.add(words("at {} s, {} {}", timeline.now_ms() / 1000, who, what), {promise, timeline.now_ms()});
  }

  const Scenario& scenario;
  Trace trace{};  // gets a line for each thing that a device does, and each message that a backend gets
  testing::Timeline timeline{};
  testing::Channel uplink{scenario.link.uplink_bits_per_s};
  testing::Channel downlink{scenario.link.downlink_bits_per_s};
  testing::VirtualBroker broker{timeline, scenario.broker};
  Result result{};
  // Reads a message of a plain wire. It is null while no device has one.
  std::function<std::optional<PlainConsumer::Plain>(std::string_view topic, std::string_view payload)> read_plain{};
};

}  // namespace larder::sim
