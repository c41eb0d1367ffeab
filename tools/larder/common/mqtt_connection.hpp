// One libmosquitto client, driven from the caller's own loop: no thread, no callback and no retry of its own.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/broker_url.hpp"

struct mosquitto;

namespace larder::cli {

struct MqttMessage {
  std::string topic;
  std::string payload;
  bool retained = false;
};

struct MqttSettings {
  BrokerUrl broker;
  std::string client_id;
  bool persistent_session = true;
  std::vector<std::string> subscriptions;  // made at QoS 1 on every connect, as the broker may have lost the session
};

class MqttConnection {
 public:
  enum class State { closed, connecting, ready };  // ready: accepted, and every subscription granted

  explicit MqttConnection(MqttSettings settings);
  ~MqttConnection();
  MqttConnection(const MqttConnection&) = delete;
  MqttConnection& operator=(const MqttConnection&) = delete;

  // Starts a new connection, which poll() completes. Blocks until TCP is up or has failed, or a signal comes.
  void connect();

  // Waits up to `wait` for traffic, then returns the messages that can be read without waiting: a bounded number.
  std::vector<MqttMessage> poll(std::chrono::milliseconds wait);

  // True means that the client took the message, not that it arrived.
  bool publish(const std::string& topic, std::string_view payload, int qos = 0, bool retained = false);

  [[nodiscard]] State state() const { return state_; }

  // Why the state last became closed.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void on_connack(int code);
  void on_suback(int count, const int* granted);
  void close_on_error(int result);
  void close(std::string why);
  [[nodiscard]] bool readable() const;

  MqttSettings settings_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  State state_ = State::closed;
  std::string error_;
  size_t subacks_due_ = 0;
  std::vector<MqttMessage> inbox_;
  size_t inbox_bytes_ = 0;
};

}  // namespace larder::cli
