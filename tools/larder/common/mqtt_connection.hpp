// One libmosquitto client, driven from the caller's own loop: no callback and no retry of its own.
#pragma once

#include <chrono>
#include <larder/mqtt/mosquitto_dial.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/broker.hpp"

namespace larder::cli {

struct MqttMessage {
  std::string topic;
  std::string payload;
  bool retained = false;
  int id = 0;                // of one that arrived at QoS 1
  bool is_repeated = false;  // the broker has sent it before; known only with `defers_acks`
};

struct MqttSettings {
  BrokerAccess broker;
  std::string client_id;
  bool persistent_session = true;
  std::vector<std::string> subscriptions;  // made at QoS 1 on every connect, as the broker may have lost the session
  bool defers_acks =
      false;  // the messages of one poll() are acknowledged by the next, so the caller can store them first
};

class MqttConnection {
 public:
  enum class State { closed, connecting, ready };  // ready: accepted, and every subscription granted

  explicit MqttConnection(MqttSettings settings);
  MqttConnection(const MqttConnection&) = delete;
  MqttConnection& operator=(const MqttConnection&) = delete;

  // Starts a new connection, which poll() completes. Never waits. Nothing unsent is carried over.
  void connect();

  // Waits up to `wait` for traffic, then returns the messages that can be read without waiting: a bounded number.
  std::vector<MqttMessage> poll(std::chrono::milliseconds wait);

  // Adds a subscription to a ready connection, unless it was asked for already. A refusal closes nothing.
  void subscribe(const std::string& filter);
  [[nodiscard]] bool is_subscribed(const std::string& filter) const { return granted_.count(filter) != 0; }

  // True means that the client took the message, not that it arrived. `qos` is lowered to what the broker grants.
  bool publish(const std::string& topic, std::string_view payload, int qos = 0, bool retained = false);

  // Returns an id for awaits_ack(), which means nothing on a later connection. A message that the client does not take
  // closes the connection, and is never acknowledged. It goes at QoS 1 if the broker grants that. If not, it counts as
  // acknowledged when the broker has answered a later request.
  int publish_for_ack(const MqttMessage& message);
  [[nodiscard]] bool awaits_ack(int id) const { return id == 0 || unacknowledged_.count(id) != 0; }

  // Asks the broker for an answer that comes after all that it has to send by then.
  void start_round_trip();
  [[nodiscard]] bool awaits_round_trip() const { return awaits_round_trip_; }

  // The socket to wait on, or -1.
  [[nodiscard]] int descriptor() const {
    return client_ && state_ != State::closed ? mosquitto_socket(client_.get()) : -1;
  }

  // The most messages that poll() reads with `defers_acks`, but for the rest of a TLS record.
  static constexpr size_t most_deferred = 32;

  // How many connections the broker has accepted, the present one included.
  [[nodiscard]] size_t accepted() const { return accepted_; }
  // For how many of them it had kept no session.
  [[nodiscard]] size_t new_sessions() const { return new_sessions_; }

  [[nodiscard]] State state() const { return state_; }

  // Why the state last became closed.
  [[nodiscard]] const std::string& error() const { return error_; }

  // True if that was a rejected login or certificate, which trying again will not cure.
  [[nodiscard]] bool was_refused() const { return was_refused_; }

 private:
  void await_dial(std::chrono::milliseconds wait);
  void set_callbacks();
  void defer_acks();
  void read_without_acks();
  void on_connack(int code, bool has_session);
  void on_suback(int id, int granted_qos);
  void on_unsuback();
  void request_ack();
  void close_on_error(int result);
  void close(const std::string& why);
  [[nodiscard]] bool readable() const;

  MqttSettings settings_;
  larder::detail::MosquittoDial dial_;
  larder::detail::MosquittoHandle client_;  // null until TCP is up
  std::optional<std::chrono::steady_clock::time_point> connack_due_;
  State state_ = State::closed;
  std::string error_;
  bool was_refused_ = false;
  size_t accepted_ = 0;
  size_t new_sessions_ = 0;
  std::map<std::string, int> requested_;  // each filter's packet id, or 0 once it is answered
  std::set<std::string> granted_;
  int max_qos_ = 1;
  std::set<int> unacknowledged_;
  std::set<int> awaiting_unsuback_;  // those of them that request_ack() has asked about
  bool awaits_round_trip_ = false;
  bool is_next_repeated_ = false;
  std::vector<MqttMessage> inbox_;
  size_t inbox_bytes_ = 0;
};

}  // namespace larder::cli
