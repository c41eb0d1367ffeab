#include "rig/probe.hpp"

#include "common/failure.hpp"
#include "rig/wait.hpp"

namespace larder::rig {
namespace {

// Clients that share an id evict each other.
std::string next_probe_id() {
  static int count = 0;
  return "probe-" + std::to_string(++count);
}

}  // namespace

Probe::Probe(int port, std::vector<std::string> subscriptions)
    : connection_({{"127.0.0.1", port}, next_probe_id(), false, std::move(subscriptions)}) {}

void Probe::poll() {
  if (connection_.state() == cli::MqttConnection::State::closed) connection_.connect();
  for (cli::MqttMessage& message : connection_.poll(std::chrono::milliseconds(0))) {
    heard_[message.topic].push_back(std::move(message.payload));
  }
}

void Probe::await_ready() {
  const bool connected = eventually([this] {
    poll();
    return ready();
  });
  if (!connected) throw cli::Failure(EX_UNAVAILABLE, "cannot connect to the private broker: " + connection_.error());
}

bool Probe::publish(const std::string& topic, const std::string& payload) {
  return ready() && connection_.publish(topic, payload);
}

const std::vector<std::string>& Probe::payloads(const std::string& topic) {
  poll();
  return heard_[topic];
}

}  // namespace larder::rig
