// The adapter for PubSubClient 2.8 and its fork pubsubclient3. The client's one callback stays the application's:
//
//   void callback(char* topic, uint8_t* payload, unsigned int size) {
//     if (node.on_message(topic, payload, size)) return;
//     ...
#pragma once

#include <PubSubClient.h>
#include <string.h>

#include "../detail/bytes.hpp"
#include "adapter.hpp"

namespace larder {

class PubSubClientAdapter {
 public:
  // `user` and `password` are for Config::run_connection, and are not copied.
  explicit PubSubClientAdapter(PubSubClient& client, const char* user = nullptr, const char* password = nullptr)
      : client_(client), user_(user), password_(password) {}

  // Connects. It blocks while TCP opens, and then for up to the client's socket time-out.
  void connect(const Session& session) {
    const char* const texts[] = {session.client_id, session.will_topic, session.will_payload, user_, password_};
    size_t size = connect_overhead;
    for (const char* text : texts) size += text != nullptr ? strlen(text) : 0;
    if (!make_room(size)) return;
    client_.setKeepAlive(session.keep_alive_s);
    client_.connect(session.client_id, user_, password_, session.will_topic, 0, session.retain_will,
                    session.will_payload, false);
  }

  void disconnect() { client_.disconnect(); }

  // Calls the client's loop(). The application may call that as well.
  LinkState poll(Inbox& /*inbox*/) { return client_.loop() ? LinkState::up : LinkState::down; }

  void set_needs(const Needs& needs) {
    answer_size_ = needs.answer_size;
    has_echoes_ = needs.has_echoes;
  }

  // Subscribes, and enlarges the client's buffer to hold an answer, because the client silently drops larger messages.
  bool subscribe(const char* filter) {
    return make_room(publish_overhead + strlen(filter) + answer_size_) && settle(client_.subscribe(filter, 1));
  }

  // Sends the payload in pieces, so it need not fit the client's buffer. Returns false if the topic and payload pass
  // 65,528 bytes, which the client does not check.
  bool publish(const Message& message) {
    const size_t head_size = strlen(message.topic) + publish_overhead;
    if (message.size > 0xFFFFU - head_size || !make_room(head_size + (has_echoes_ ? message.size : 0))) return false;
    return settle(client_.beginPublish(message.topic, static_cast<unsigned int>(message.size), message.retain) &&
                  stream(message.payload, message.size) && client_.endPublish() != 0);
  }

  // Returns a sentence if the client's buffer could not be enlarged, or else null. For a failed connection, see the
  // client's state().
  const char* error() const {
    return is_cramped_ ? "the prefix, device id and credentials, or an echo, are too long for PubSubClient's buffer, "
                         "and there is no memory to enlarge it"
                       : nullptr;
  }

 private:
  static constexpr size_t publish_overhead = 7;   // the longest fixed header, and the topic's length
  static constexpr size_t connect_overhead = 27;  // both headers, and five lengths

#ifdef MQTT_MAX_TRANSFER_SIZE
  static constexpr size_t max_write = MQTT_MAX_TRANSFER_SIZE;  // 2.8 ignores it when streaming
#else
  static constexpr size_t max_write = 512;
#endif

  // Modems and shields bound one write. Arduino's Ethernet sends its first 2 KiB, and says that it sent all.
  bool stream(const char* bytes, size_t size) {
    while (size > 0) {
      const size_t count = detail::smaller(size, size_t{max_write});
      if (client_.write(reinterpret_cast<const uint8_t*>(bytes), count) != count) return false;
      bytes += count;
      size -= count;
    }
    return true;
  }

  // The default 256 bytes are enough until the prefix and the device id together pass 69 characters.
  bool make_room(size_t size) {
    if (client_.getBufferSize() >= size || client_.setBufferSize(static_cast<uint16_t>(size))) return true;
    is_cramped_ = true;
    return false;
  }

  // After a short write the client stays connected in mid-packet, and the broker would take what follows for the rest.
  bool settle(bool written) {
    if (!written) disconnect();
    return written;
  }

  PubSubClient& client_;
  const char* user_;
  const char* password_;
  size_t answer_size_ = 0;
  bool has_echoes_ = false;
  bool is_cramped_ = false;
};

}  // namespace larder
