// A TCP connection over a FaultyLink to a VirtualBroker, for an MQTT 3.1.1 client or modem code of your own. As on a
// real one, a write may take only some of the bytes, and what arrives comes in pieces.
#pragma once

#include "../mqtt/adapter.hpp"
#include "dial.hpp"
#include "mqtt_packets.hpp"

namespace larder::testing {

class VirtualSocket {
 public:
  VirtualSocket(FaultyLink& link, VirtualBroker& broker, uint64_t seed = 1)
      : link_(link), broker_(broker), dice_(seed) {}
  VirtualSocket(const VirtualSocket&) = delete;
  VirtualSocket& operator=(const VirtualSocket&) = delete;

  // `wake` is called when the state changes or bytes arrive. It must not call the socket.
  void on_news(Timeline::Action wake) { wake_ = std::move(wake); }

  // Begins to connect. Over a dead link that never ends, so have a time-out.
  void open() {
    close();
    detail::dial(link_, broker_, wire_, [this](const Packet& packet) { receive(packet); });
    state_ = LinkState::connecting;
  }

  // What is still unsent is sent first.
  void close() {
    if (state_ != LinkState::down) wire_.up->send(Packet(Packet::reset));
    let_go();
  }

  // Drops the connection and all that is unsent or unread, without telling the broker.
  void cut_power() {
    if (state_ != LinkState::down) wire_.up->drop_unsent();
    let_go();
  }

  [[nodiscard]] LinkState state() const { return state_; }

  // Returns how many bytes it took. That is none while its buffer is full.
  size_t write(const void* data, size_t size) {
    if (state_ != LinkState::up || size == 0 || wire_.up->unsent_bytes() >= send_buffer) return 0;
    const size_t taken = some_of(size);
    written_.append(static_cast<const char*>(data), taken);
    while (std::optional<mqtt::Packet> packet = mqtt::take_packet(written_)) pass_on(*packet);
    return taken;
  }

  [[nodiscard]] size_t available() const { return arrived_.size(); }
  [[nodiscard]] int peek() const { return arrived_.empty() ? -1 : static_cast<uint8_t>(arrived_[0]); }

  // Returns how many bytes it gave.
  size_t read(void* out, size_t size) {
    if (size == 0 || arrived_.empty()) return 0;
    const size_t given = arrived_.copy(static_cast<char*>(out), some_of(std::min(size, arrived_.size())));
    arrived_.erase(0, given);
    return given;
  }

 private:
  using Packet = detail::Packet;

  static constexpr size_t send_buffer = 5744;

  size_t some_of(size_t size) { return dice_.chance(0.9) ? size : 1 + dice_.below(static_cast<uint32_t>(size)); }

  void pass_on(mqtt::Packet& packet) {
    switch (packet.type()) {
      case mqtt::connect:
        return greet(packet);
      case mqtt::publish: {
        const std::string topic = packet.take_text();
        const uint16_t id = packet.qos() == 0 ? 0 : packet.take_u16();
        return packet.qos() > 1 ? refuse() : wire_.up->send(Packet(Packet::publish, topic, packet.body, id));
      }
      case mqtt::puback:
        return wire_.up->send(Packet(Packet::puback, "", "", brokers_ids_[packet.take_u16()]));
      case mqtt::subscribe:
        return subscribe(packet);
      case mqtt::pingreq:
        return wire_.up->send(Packet(Packet::ping));
      case mqtt::disconnect:
        return wire_.up->send(Packet(Packet::disconnect));
      default:
        return refuse();
    }
  }

  void greet(mqtt::Packet& packet) {
    constexpr uint8_t version_3_1_1 = 4;
    constexpr uint8_t clean_session = 2;
    constexpr uint8_t has_will = 4;
    if (packet.take_text() != "MQTT" || packet.take_u8() != version_3_1_1) return refuse();
    const uint8_t flags = packet.take_u8();
    Packet greeting(Packet::connect);
    greeting.expiry_s = (flags & clean_session) != 0 ? 0 : UINT32_MAX;
    greeting.keep_alive_s = packet.take_u16();
    greeting.client_id = packet.take_text();
    if ((flags & has_will) != 0) {
      greeting.topic = packet.take_text();
      greeting.payload = packet.take_text();
    }
    wire_.up->send(greeting);
  }

  // The broker has no SUBACK, and grants QoS 1 to all.
  void subscribe(mqtt::Packet& packet) {
    std::string answer = mqtt::u16(packet.take_u16());
    while (!packet.body.empty()) {
      wire_.up->send(Packet(Packet::subscribe, packet.take_text()));
      wants_qos_1_ = packet.take_u8() != 0;
      answer += mqtt::u8(wants_qos_1_ ? 1 : 0);
    }
    arrived_ += mqtt::frame(mqtt::suback, answer);
  }

  // As a broker does with bytes that make no sense.
  void refuse() {
    wire_.up->abort();
    let_go();
  }

  void receive(const Packet& packet) {
    if (packet.type == Packet::syn_ack) state_ = LinkState::up;
    if (packet.type == Packet::connack) arrived_ += mqtt::frame(mqtt::connack, mqtt::u16(0));
    if (packet.type == Packet::puback) arrived_ += mqtt::frame(mqtt::puback, mqtt::u16(packet.id));
    if (packet.type == Packet::pong) arrived_ += mqtt::frame(mqtt::pingresp, "");
    if (packet.type == Packet::publish)
      arrived_ += mqtt::frame_publish(packet.topic, packet.payload, id_for(packet), false);
    if (packet.type == Packet::reset) let_go();
    if (wake_) wake_();
  }

  uint16_t id_for(const Packet& message) {
    if (message.id != 0 && !wants_qos_1_) wire_.up->send(Packet(Packet::puback, "", "", message.id));
    if (message.id == 0 || !wants_qos_1_) return 0;
    last_id_ = static_cast<uint16_t>(last_id_ % UINT16_MAX + 1);
    brokers_ids_[last_id_] = message.id;
    return last_id_;
  }

  void let_go() {
    wire_ = detail::Wire();
    state_ = LinkState::down;
    written_.clear();
    arrived_.clear();
    brokers_ids_.clear();
  }

  FaultyLink& link_;
  VirtualBroker& broker_;
  Dice dice_;
  Timeline::Action wake_;
  detail::Wire wire_;
  LinkState state_ = LinkState::down;
  std::string written_;  // of a packet that is not yet whole
  std::string arrived_;
  std::map<uint16_t, uint32_t> brokers_ids_;
  uint16_t last_id_ = 0;
  bool wants_qos_1_ = true;
};

}  // namespace larder::testing
