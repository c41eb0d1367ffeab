// The adapter for Bert Melis's espMqttClient, which is not Espressif's esp-mqtt. The application keeps the client's
// callbacks, and calls loop() if the client has no task of its own.
#pragma once

#include <espMqttClient.h>

#include "mailbox.hpp"
#include "pubacks.hpp"

namespace larder {

// `Client` is espMqttClient or one of its siblings. `MaxCommandSize` is as for EspMqttAdapter.
template <class Client = espMqttClient, size_t MaxCommandSize = 1024>
class BertmelisMqttAdapter {
 public:
  static constexpr bool shows_puback = true;

  // The client's outbox never expires, so Larder stops adding to it at this many packets.
  static constexpr size_t max_queued = 8;

  explicit BertmelisMqttAdapter(Client& client) : client_(client) {}

  // Call these three from the client's onMessage, onPublish and onDisconnect, on whichever task runs the client.
  void on_message(const char* topic, const uint8_t* payload, size_t size, size_t index, size_t total) {
    mailbox_.put({topic, strlen(topic), payload, size, index, total});
  }
  void on_publish(uint16_t packet_id) { pubacks_.put(packet_id); }
  void on_disconnect() { ends_.increment(); }

  // Starts to connect. The session's text is copied, because the client keeps pointers to it.
  void connect(const Session& session) {
    if (!client_.disconnected() || !copy(session.client_id, client_id_)) return;
    if (session.will_topic != nullptr) {
      if (!copy(session.will_topic, will_topic_) || !copy(session.will_payload, will_payload_)) return;
      client_.setWill(will_topic_, 0, session.retain_will, will_payload_);
    }
    client_.setClientId(client_id_).setCleanSession(false).setKeepAlive(session.keep_alive_s).connect();
  }

  // Starts to disconnect. Before deep sleep, wait until the client reports disconnected().
  void disconnect() { client_.disconnect(!client_.connected()); }

  void set_needs(const Needs& needs) { mailbox_.set_needs(needs); }
  AdapterLimits limits() const { return AdapterLimits{0, detail::Mailbox<MaxCommandSize>::max_unanswered}; }

  LinkState poll(Inbox& inbox) {
    mailbox_.deliver(inbox);
    pubacks_.deliver(inbox);
    const uint32_t ends = ends_.get();
    const bool has_ended = ends != reported_ends_;
    reported_ends_ = ends;
    if (client_.connected() && !has_ended) return LinkState::up;
    return client_.disconnected() ? LinkState::down : LinkState::connecting;
  }

  bool subscribe(const char* filter) { return admit() && client_.subscribe(filter, 1) != 0; }

  bool publish(const Message& message) {
    if (!admit()) return false;
    const auto* const payload = reinterpret_cast<const uint8_t*>(message.payload);
    if (message.tag == 0) return client_.publish(message.topic, 0, message.retain, payload, message.size) != 0;
    pubacks_.begin_publish();
    const uint16_t id = client_.publish(message.topic, 1, message.retain, payload, message.size);
    pubacks_.end_publish(id, message.tag);
    return id != 0;
  }

  // Returns how many incoming messages found no room between two polls. Their senders repeat them.
  uint32_t dropped() const { return mailbox_.dropped(); }

 private:
  template <size_t Size>
  static bool copy(const char* text, char (&to)[Size]) {
    const size_t size = strlen(text) + 1;
    if (size <= Size) memcpy(to, text, size);
    return size <= Size;
  }

  // Offline, the client would queue the message for its next connection.
  bool admit() {
    if (!client_.connected()) return false;
    const size_t outbox = client_.queueSize();
    if (outbox < queued_) queued_ = outbox;
    if (queued_ == max_queued) return false;
    ++queued_;
    return true;
  }

  Client& client_;
  size_t queued_ = 0;  // no more of the outbox's packets than this are Larder's
  detail::SharedValue ends_;
  uint32_t reported_ends_ = 0;
  detail::Pubacks pubacks_;
  detail::Mailbox<MaxCommandSize> mailbox_;
  char client_id_[65] = {};
  char will_topic_[208] = {};
  char will_payload_[40] = {};
};

}  // namespace larder
