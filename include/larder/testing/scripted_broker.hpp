// The broker's end of one client's connection, on a free port of 127.0.0.1. It notes what it hears, routes nothing, and
// misbehaves when told to. MQTT 3.1.1 and 5; POSIX sockets and a thread.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "mqtt_packets.hpp"

namespace larder::testing {

class ScriptedBroker {
 public:
  struct Publication {
    std::string topic;
    std::string payload;
    int qos = 0;
    bool retain = false;
    uint16_t id = 0;
  };

  // About the latest connection.
  struct Heard {
    int connections = 0;  // counts the CONNECTs of all
    std::string client_id;
    std::string user;
    std::string password;
    bool clean_session = false;
    uint16_t keep_alive_s = 0;
    Publication will;
    std::vector<Publication> subscriptions;  // a filter and a QoS each
    std::vector<Publication> messages;
    bool said_goodbye = false;
    bool is_open = false;
  };

  struct Script {
    bool reads = true;
    bool acknowledges = true;
    uint8_t refusal = 0;              // the CONNACK's code
    std::vector<Publication> queued;  // sent right behind the CONNACK, as a persistent session does
  };

  ScriptedBroker() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* const any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (::bind(listener_, any, size) != 0 || ::listen(listener_, 4) != 0 || ::getsockname(listener_, any, &size) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { run(); });
  }
  ScriptedBroker(const ScriptedBroker&) = delete;
  ScriptedBroker& operator=(const ScriptedBroker&) = delete;
  ~ScriptedBroker() {
    is_stopping_ = true;
    thread_.join();
    close();
    ::close(listener_);
  }

  [[nodiscard]] uint16_t port() const { return port_; }

  [[nodiscard]] Heard heard() const {
    const std::lock_guard lock(mutex_);
    return heard_;
  }
  void follow(Script script) {
    const std::lock_guard lock(mutex_);
    script_ = std::move(script);
  }
  void send(const Publication& message) {
    const std::lock_guard lock(mutex_);
    queue(message);
  }
  void acknowledge(uint16_t id) {
    const std::lock_guard lock(mutex_);
    unsent_ += mqtt::frame(mqtt::puback, mqtt::u16(id));
  }
  void hang_up() {
    const std::lock_guard lock(mutex_);
    close();
  }

 private:
  void run() {
    for (; !is_stopping_; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      const std::lock_guard lock(mutex_);
      if (socket_ < 0) socket_ = ::accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket_ >= 0 && script_.reads) receive();
      const ssize_t sent = unsent_.empty() ? 0 : ::send(socket_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (sent > 0) unsent_.erase(0, static_cast<size_t>(sent));
    }
  }

  void receive() {
    char bytes[65536];
    const ssize_t size = ::recv(socket_, bytes, sizeof bytes, 0);
    if (size == 0 || (size < 0 && errno != EAGAIN)) return close();
    if (size > 0) unread_.append(bytes, static_cast<size_t>(size));
    while (auto packet = mqtt::take_packet(unread_)) {
      if (packet->type() == mqtt::connect) on_connect(*packet);
      if (packet->type() == mqtt::subscribe) on_subscribe(*packet);
      if (packet->type() == mqtt::publish) on_publish(*packet);
      if (packet->type() == mqtt::pingreq) unsent_ += mqtt::frame(mqtt::pingresp, "");
      if (packet->type() == mqtt::disconnect) {
        heard_.said_goodbye = true;
        close();
      }
    }
  }

  void close() {
    if (socket_ >= 0) ::close(socket_);
    socket_ = -1;
    heard_.is_open = false;
    unread_.clear();
    unsent_.clear();
  }

  void on_connect(mqtt::Packet& packet) {
    Heard fresh;
    fresh.connections = heard_.connections + 1;
    fresh.is_open = true;
    packet.take_text();
    is_mqtt5_ = packet.take_u8() == 5;
    const uint8_t flags = packet.take_u8();
    fresh.clean_session = (flags & 0x02) != 0;
    fresh.keep_alive_s = packet.take_u16();
    fresh.client_id = skip_properties(packet).take_text();
    if ((flags & 0x04) != 0) {
      fresh.will = {skip_properties(packet).take_text(), packet.take_text(), flags >> 3 & 3, (flags & 0x20) != 0};
    }
    if ((flags & 0x80) != 0) fresh.user = packet.take_text();
    if ((flags & 0x40) != 0) fresh.password = packet.take_text();
    heard_ = fresh;
    const unsigned code = is_mqtt5_ && script_.refusal != 0 ? 0x87 : script_.refusal;
    unsent_ += mqtt::frame(mqtt::connack, mqtt::u16(code) + no_properties());
    for (const Publication& message : script_.queued) queue(message);
  }

  void on_subscribe(mqtt::Packet& packet) {
    const uint16_t id = packet.take_u16();
    heard_.subscriptions.push_back({skip_properties(packet).take_text(), "", packet.take_u8() & 3});
    unsent_ += mqtt::frame(mqtt::suback, mqtt::u16(id) + no_properties() + mqtt::u8(1));
  }

  void on_publish(mqtt::Packet& packet) {
    std::string topic = packet.take_text();
    const uint16_t id = packet.qos() != 0 ? packet.take_u16() : 0;
    heard_.messages.push_back({topic, skip_properties(packet).body, packet.qos(), (packet.first_byte & 1) != 0, id});
    if (id != 0 && script_.acknowledges) unsent_ += mqtt::frame(mqtt::puback, mqtt::u16(id));
  }

  void queue(const Publication& message) {
    const uint16_t id = message.qos != 0 ? static_cast<uint16_t>(sent_++ % 0xFFFF + 1) : 0;
    unsent_ += mqtt::frame_publish(message.topic, no_properties() + message.payload, id, message.retain);
  }

  // Of up to 127 bytes.
  mqtt::Packet& skip_properties(mqtt::Packet& packet) const {
    if (is_mqtt5_) packet.take(packet.take_u8());
    return packet;
  }
  [[nodiscard]] std::string no_properties() const { return is_mqtt5_ ? mqtt::u8(0) : ""; }

  int listener_;
  int socket_ = -1;
  uint16_t port_ = 0;
  unsigned sent_ = 0;
  bool is_mqtt5_ = false;
  std::string unread_;
  std::string unsent_;
  Script script_;
  Heard heard_;
  mutable std::mutex mutex_;
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace larder::testing
