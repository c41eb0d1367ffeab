// A plain MQTT client on loopback that reconnects at once and keeps what it hears. It works only while it is called.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/mqtt_connection.hpp"

namespace larder::rig {

class Probe {
 public:
  explicit Probe(int port, std::vector<std::string> subscriptions = {});

  // Moves what is waiting, without blocking.
  void poll();
  // Returns once it is connected and subscribed. Throws if that does not happen.
  void await_ready();

  // At QoS 0. True means that the socket took the bytes.
  bool publish(const std::string& topic, const std::string& payload);
  // Polls, and returns all that has arrived on that topic, oldest first.
  const std::vector<std::string>& payloads(const std::string& topic);

 private:
  [[nodiscard]] bool ready() const { return connection_.state() == cli::MqttConnection::State::ready; }

  cli::MqttConnection connection_;
  std::map<std::string, std::vector<std::string>> heard_;
};

}  // namespace larder::rig
