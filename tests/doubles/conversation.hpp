// What the doubles of all clients share: the client's side of MQTT 3.1.1 over a Client.
#pragma once

#include <chrono>
#include <larder/testing/mqtt_packets.hpp>
#include <thread>

#include "Client.h"

namespace doubles {

namespace mqtt = larder::testing::mqtt;
using Clock = std::chrono::steady_clock;

inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// An empty text is left out.
struct Hello {
  std::string client_id;
  std::string user;
  std::string password;
  std::string will_topic;
  std::string will_payload;
  int will_qos = 0;
  bool will_retain = false;
  bool clean_session = true;
  uint16_t keep_alive_s = 15;

  [[nodiscard]] std::string frame() const {
    int flags = clean_session ? 0x02 : 0;
    std::string texts = mqtt::text(client_id);
    const auto add = [&](int flag, const std::string& text) {
      flags |= flag;
      texts += mqtt::text(text);
    };
    if (!will_topic.empty()) {
      add(0x04 | will_qos << 3, will_topic);
      add(will_retain ? 0x20 : 0, will_payload);
    }
    if (!user.empty()) add(0x80, user);
    if (!password.empty()) add(0x40, password);
    return mqtt::frame(mqtt::connect, mqtt::text("MQTT") + mqtt::u8(4) + mqtt::u8(static_cast<size_t>(flags)) +
                                          mqtt::u16(keep_alive_s) + texts);
  }
};

inline std::string frame_subscribe(const std::string& filter, int qos, uint16_t id) {
  return mqtt::frame(mqtt::subscribe | 2U, mqtt::u16(id) + mqtt::text(filter) + mqtt::u8(static_cast<size_t>(qos)));
}

// A PUBLISH, which has been acknowledged if need be, or any other packet with its id.
struct Incoming {
  unsigned type;
  uint16_t id;
  std::string topic;
  std::string payload;
  size_t packet_size;
};

class Conversation {
 public:
  explicit Conversation(Client& client) : client_(client) {}

  // Sends CONNECT and waits. Returns the CONNACK's code, or -1 if none comes.
  int greet(const Hello& hello, std::chrono::milliseconds timeout) {
    unread_.clear();
    keep_alive_ = std::chrono::seconds(hello.keep_alive_s);
    send(hello.frame());
    for (const auto deadline = Clock::now() + timeout; client_.connected() != 0 && Clock::now() < deadline;) {
      if (const auto connack = next()) return connack->id & 0xFF;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return -1;
  }

  size_t write(const std::string& bytes) {
    last_sent_ = Clock::now();
    return client_.write(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }
  bool send(const std::string& bytes) { return write(bytes) == bytes.size(); }

  // Keeps the connection alive, and reads one packet at most. One larger than `max_size` vanishes.
  std::optional<Incoming> next(size_t max_size = SIZE_MAX) {
    if (Clock::now() - last_sent_ > keep_alive_) send(mqtt::frame(mqtt::pingreq, ""));
    std::optional<mqtt::Packet> packet;
    for (int byte = 0; !packet && (byte = client_.read()) >= 0;) {
      unread_ += static_cast<char>(byte);
      packet = mqtt::take_packet(unread_);
    }
    const size_t size = packet ? mqtt::header(0, packet->body.size()).size() + packet->body.size() : 0;
    if (!packet || size > max_size) return std::nullopt;
    if (packet->type() != mqtt::publish) return Incoming{packet->type(), packet->take_u16(), "", "", size};
    std::string topic = packet->take_text();
    const uint16_t id = packet->qos() != 0 ? packet->take_u16() : 0;
    if (id != 0) send(mqtt::frame(mqtt::puback, mqtt::u16(id)));
    return Incoming{mqtt::publish, id, topic, packet->body, size};
  }

 private:
  Client& client_;
  std::string unread_;
  Clock::duration keep_alive_{};
  Clock::time_point last_sent_;
};

}  // namespace doubles
