// A double of espMqttClient without its internal task. It keeps pointers to its settings, queues whatever it is given,
// online or not, and keeps messages at QoS 1 until they are acknowledged, however long that takes.
#pragma once

#include <functional>
#include <list>

#include "conversation.hpp"
#include "loopback_client.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are espMqttClient's
namespace espMqttClientTypes {
enum class DisconnectReason { TCP_DISCONNECTED };
struct MessageProperties {};
}  // namespace espMqttClientTypes

class espMqttClient {
 public:
  using OnMessage = std::function<void(const espMqttClientTypes::MessageProperties&, const char* topic,
                                       const uint8_t* payload, size_t size, size_t index, size_t total)>;
  using OnPublish = std::function<void(uint16_t)>;
  using OnDisconnect = std::function<void(espMqttClientTypes::DisconnectReason)>;

  espMqttClient& setServer(const char* /*host*/, uint16_t port) { return set(port_, port); }
  espMqttClient& setClientId(const char* id) { return set(client_id_, id); }
  espMqttClient& setCleanSession(bool clean) { return set(hello_.clean_session, clean); }
  espMqttClient& setKeepAlive(uint16_t seconds) { return set(hello_.keep_alive_s, seconds); }
  espMqttClient& setWill(const char* topic, uint8_t qos, bool retain, const char* payload) {
    hello_.will_qos = qos;
    return set(will_topic_, topic).set(will_payload_, payload).set(hello_.will_retain, retain);
  }
  espMqttClient& onMessage(OnMessage callback) { return set(on_message_, std::move(callback)); }
  espMqttClient& onPublish(OnPublish callback) { return set(on_publish_, std::move(callback)); }
  espMqttClient& onDisconnect(OnDisconnect callback) { return set(on_disconnect_, std::move(callback)); }

  [[nodiscard]] bool connected() const { return state_ == State::connected; }
  [[nodiscard]] bool disconnected() const { return state_ == State::disconnected; }
  size_t queueSize() { return outbox_.size(); }

  bool connect() { return move(disconnected(), State::connecting); }
  bool disconnect(bool force = false) {
    return force ? move(!disconnected(), State::closing) : move(connected(), State::leaving);
  }

  uint16_t subscribe(const char* filter, uint8_t qos) {
    if (!connected()) return 0;
    outbox_.push_back({doubles::frame_subscribe(filter, qos, ++last_id_), 0, 0});
    return last_id_;
  }

  uint16_t publish(const char* topic, uint8_t qos, bool retain, const uint8_t* payload, size_t size) {
    if (state_ > State::connected) return 0;
    const uint16_t id = qos != 0 ? ++last_id_ : 0;
    outbox_.push_back({doubles::mqtt::frame_publish(topic, std::string(payload, payload + size), id, retain), id, 0});
    return qos != 0 ? id : 1;
  }

  void loop() {
    if (state_ == State::connecting) return open();
    if (state_ == State::closing) return close();
    if (disconnected() || move(socket_.connected() == 0, State::closing)) return;
    if (!write()) return;
    if (const auto packet = conversation_.next()) take(*packet);
    if (move(state_ == State::leaving && outbox_.empty(), State::closing)) {
      conversation_.send(doubles::mqtt::frame(doubles::mqtt::disconnect, ""));
    }
  }

 private:
  enum class State { disconnected, connecting, connected, leaving, closing };
  struct Outgoing {
    std::string bytes;
    uint16_t id;  // of a message at QoS 1
    size_t sent;
  };
  static constexpr size_t piece_size = 100;  // the real one's pieces end wherever a read from the socket does

  template <class T>
  espMqttClient& set(T& setting, T value) {
    setting = std::move(value);
    return *this;
  }

  bool move(bool may, State to) {
    if (may) state_ = to;
    return may;
  }

  void open() {
    hello_.client_id = client_id_;
    hello_.will_topic = will_topic_;
    hello_.will_payload = will_payload_;
    const bool is_open = socket_.connect("", port_) == 1 && conversation_.greet(hello_, std::chrono::seconds(30)) == 0;
    state_ = is_open ? State::connected : State::closing;
  }

  void close() {
    socket_.stop();
    outbox_.remove_if([](const Outgoing& packet) { return packet.id == 0; });
    for (Outgoing& packet : outbox_) packet.sent = 0;
    state_ = State::disconnected;
    if (on_disconnect_) on_disconnect_(espMqttClientTypes::DisconnectReason::TCP_DISCONNECTED);
  }

  // False if it stopped in mid-packet.
  bool write() {
    for (auto packet = outbox_.begin(); packet != outbox_.end();) {
      if (packet->sent < packet->bytes.size()) packet->sent += conversation_.write(packet->bytes.substr(packet->sent));
      if (packet->sent < packet->bytes.size()) return false;
      packet = packet->id == 0 ? outbox_.erase(packet) : std::next(packet);
    }
    return true;
  }

  void take(const doubles::Incoming& packet) {
    if (packet.type == doubles::mqtt::puback && !outbox_.empty() && outbox_.front().id == packet.id) {
      outbox_.pop_front();
      if (on_publish_) on_publish_(packet.id);
    }
    const size_t total = packet.payload.size();
    for (size_t at = 0; packet.type == doubles::mqtt::publish && (at == 0 || at < total); at += piece_size) {
      on_message_({}, packet.topic.c_str(), reinterpret_cast<const uint8_t*>(packet.payload.data()) + at,
                  std::min(piece_size, total - at), at, total);
    }
  }

  State state_ = State::disconnected;
  uint16_t port_ = 0;
  uint16_t last_id_ = 0;
  const char* client_id_ = "emc";
  const char* will_topic_ = "";
  const char* will_payload_ = "";
  doubles::Hello hello_;
  doubles::LoopbackClient socket_;
  doubles::Conversation conversation_{socket_};
  std::list<Outgoing> outbox_;
  OnMessage on_message_;
  OnPublish on_publish_;
  OnDisconnect on_disconnect_;
};
// NOLINTEND(readability-identifier-naming)
