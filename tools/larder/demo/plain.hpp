// What Larder is compared with: each reading published once at QoS 0, as a sketch on PubSubClient does it.
// It goes through the same link and broker. Both of its ends reconnect at once, so only the faults count against it.
#pragma once

#include <optional>
#include <string>

#include "rig/probe.hpp"
#include "rig/rig.hpp"

namespace larder::demo {

class PlainPublishing {
 public:
  explicit PlainPublishing(rig::Rig& rig);

  void publish(const std::string& reading);
  // Moves what both ends have waiting, and reconnects them.
  void poll();
  // The publisher's share of a killed sender.
  void restart_publisher() { publisher_.emplace(link_port_); }
  // Returns once the subscriber is back after a restart of the broker.
  void await_subscriber() { subscriber_.await_ready(); }
  // Returns once nothing more is on its way.
  void drain();

  // How many calls to publish the client reported as successful.
  [[nodiscard]] size_t reported_sent() const { return reported_sent_; }
  [[nodiscard]] size_t arrived() { return subscriber_.payloads(readings_topic).size(); }

 private:
  static constexpr const char* readings_topic = "plain/readings";

  int link_port_;
  rig::Probe subscriber_;
  std::optional<rig::Probe> publisher_;
  size_t reported_sent_ = 0;
};

}  // namespace larder::demo
