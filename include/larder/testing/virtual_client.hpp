// An MQTT client and Larder adapter in one, over a FaultyLink to a VirtualBroker. Like a real client, it takes a
// message for a link that has died, and finds out later by its keep-alive.
#pragma once

#include "../mqtt/adapter.hpp"
#include "dial.hpp"

namespace larder::testing {

struct ClientOptions {
  bool always_qos_1 = false;  // otherwise only a message with a tag goes at QoS 1
  size_t send_buffer = 5744;  // publish() refuses while this many bytes wait to leave; lwIP's default on an ESP32
};

class VirtualClient {
 public:
  static constexpr bool shows_puback = true;

  VirtualClient(FaultyLink& link, VirtualBroker& broker, const ClientOptions& options = ClientOptions())
      : link_(link), broker_(broker), options_(options), keep_alive_(link.timeline(), [this] { keep_alive(); }) {}

  // `wake` is called when poll() has something to report. It should schedule a poll, and must not poll itself.
  void on_news(Timeline::Action wake) { wake_ = std::move(wake); }

  LinkState poll(Inbox& inbox) {
    for (const Packet& packet : std::exchange(arrived_, {})) {
      if (packet.type == Packet::puback) {
        inbox.on_puback(packet.id);
      } else {
        if (packet.id != 0) send(Packet(Packet::puback, "", "", packet.id));
        inbox.on_message(packet.topic.c_str(), packet.payload.data(), packet.payload.size());
      }
    }
    return state_;
  }

  void connect(const Session& session) {
    if (state_ != LinkState::down) disconnect();
    greeting_ = session.will_topic != nullptr ? Packet(Packet::connect, session.will_topic, session.will_payload)
                                              : Packet(Packet::connect);
    greeting_.client_id = session.client_id;
    greeting_.expiry_s = session.expiry_s;
    greeting_.keep_alive_s = session.keep_alive_s;
    detail::dial(link_, broker_, wire_, [this](const Packet& packet) { receive(packet); });
    state_ = LinkState::connecting;
    ++attempts_;
  }

  // Disconnects cleanly. What is still unsent is sent first, as after close() on a socket.
  void disconnect() {
    if (state_ == LinkState::connecting) wire_.up->abort();
    send(Packet(Packet::disconnect));
    let_go();
  }

  bool subscribe(const char* filter) { return has_room() && send(Packet(Packet::subscribe, filter)); }

  bool publish(const Message& message) {
    const uint32_t id = message.tag == 0 && options_.always_qos_1 ? untagged : message.tag;
    Packet packet(Packet::publish, message.topic, std::string(message.payload, message.size), id);
    packet.expiry_s = message.expiry_s;
    return has_room() && send(std::move(packet));
  }

  // Drops the connection and all that is unsent or unread, without telling the broker.
  void cut_power() {
    if (state_ != LinkState::down) wire_.up->drop_unsent();
    arrived_.clear();
    let_go();
  }

  [[nodiscard]] LinkState state() const { return state_; }
  [[nodiscard]] uint64_t attempts() const { return attempts_; }  // calls of connect()

 private:
  using Packet = detail::Packet;

  static constexpr uint32_t untagged = UINT32_MAX;

  [[nodiscard]] int64_t now_ms() const { return link_.timeline().now_ms(); }
  [[nodiscard]] bool has_room() const {
    return state_ == LinkState::up && wire_.up->unsent_bytes() < options_.send_buffer;
  }

  bool send(Packet packet) {
    if (state_ != LinkState::up) return false;
    wire_.up->send(std::move(packet));
    sent_ms_ = now_ms();
    return true;
  }

  void receive(const Packet& packet) {
    if (packet.type == Packet::syn_ack) return wire_.up->send(greeting_);
    if (packet.type == Packet::reset) return lose();
    is_pinging_ = false;
    if (packet.type == Packet::connack) {
      state_ = LinkState::up;
      sent_ms_ = now_ms();
    }
    const int64_t keep_alive_ms = int64_t{greeting_.keep_alive_s} * 1000;
    if (keep_alive_ms != 0) keep_alive_.set_after(std::max<int64_t>(sent_ms_ + keep_alive_ms - now_ms(), 0));
    if (packet.type == Packet::pong || (packet.type == Packet::puback && packet.id == untagged)) return;
    if (packet.type != Packet::connack) arrived_.push_back(packet);
    if (wake_) wake_();
  }

  // Pings after one period without sending or without hearing, and gives up after another.
  void keep_alive() {
    if (is_pinging_) return lose();
    is_pinging_ = send(Packet(Packet::ping));
    keep_alive_.set_after(int64_t{greeting_.keep_alive_s} * 1000);
  }

  void lose() {
    wire_.up->abort();
    let_go();
    if (wake_) wake_();
  }

  void let_go() {
    wire_ = detail::Wire();
    state_ = LinkState::down;
    keep_alive_.cancel();
  }

  FaultyLink& link_;
  VirtualBroker& broker_;
  ClientOptions options_;
  Alarm keep_alive_;
  Timeline::Action wake_;
  detail::Wire wire_;
  Packet greeting_{Packet::connect};
  std::vector<Packet> arrived_;
  LinkState state_ = LinkState::down;
  int64_t sent_ms_ = 0;
  uint64_t attempts_ = 0;
  bool is_pinging_ = false;
};

}  // namespace larder::testing
