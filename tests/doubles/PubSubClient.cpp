#include "PubSubClient.h"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "conversation.hpp"

struct PubSubClient::Parts {
  static constexpr int connected = 0;
  static constexpr int disconnected = -1;
  static constexpr int connect_failed = -2;
  static constexpr int connection_lost = -3;
  static constexpr int timed_out = -4;
  static constexpr size_t header_room = 5;

  explicit Parts(Client& its_client) : client(its_client), conversation(its_client) {}

  // The fork's: sends what write() has gathered.
  bool flush() { return conversation.send(std::exchange(gathered, "")); }

  Client& client;
  doubles::Conversation conversation;
  Quirks quirks;
  std::string host;
  uint16_t port = 0;
  void (*callback)(char*, uint8_t*, unsigned int) = nullptr;
  uint16_t buffer_size = 256;
  uint16_t keep_alive_s = 15;
  uint16_t socket_timeout_s = 15;
  uint16_t last_id = 1;
  int state = disconnected;
  std::string gathered;
};

PubSubClient::PubSubClient(Client& client) : parts_(new Parts(client)) {}
PubSubClient::~PubSubClient() { delete parts_; }
PubSubClient::Quirks& PubSubClient::quirks() { return parts_->quirks; }
uint16_t PubSubClient::getBufferSize() { return parts_->buffer_size; }
int PubSubClient::state() { return parts_->state; }

PubSubClient& PubSubClient::setServer(const char* host, uint16_t port) {
  parts_->host = host;
  parts_->port = port;
  return *this;
}

PubSubClient& PubSubClient::setCallback(void (*callback)(char*, uint8_t*, unsigned int)) {
  parts_->callback = callback;
  return *this;
}

PubSubClient& PubSubClient::setKeepAlive(uint16_t seconds) {
  parts_->keep_alive_s = seconds;
  return *this;
}

PubSubClient& PubSubClient::setSocketTimeout(uint16_t seconds) {
  parts_->socket_timeout_s = seconds;
  return *this;
}

bool PubSubClient::setBufferSize(uint16_t size) {
  if (size == 0 || parts_->quirks.is_out_of_memory) return false;
  parts_->buffer_size = size;
  return true;
}

bool PubSubClient::connect(const char* id, const char* user, const char* password) {
  return connect(id, user, password, nullptr, 0, false, nullptr);
}

bool PubSubClient::connect(const char* id, const char* user, const char* password, const char* will_topic,
                           uint8_t will_qos, bool will_retain, const char* will_message, bool clean_session) {
  using doubles::text_or_empty;
  if (connected()) return true;
  if (parts_->client.connected() == 0 && parts_->client.connect(parts_->host.c_str(), parts_->port) != 1) {
    parts_->state = Parts::connect_failed;
    return false;
  }
  const doubles::Hello hello{
      id,       text_or_empty(user), text_or_empty(password), text_or_empty(will_topic), text_or_empty(will_message),
      will_qos, will_retain,         clean_session,           parts_->keep_alive_s};
  std::string bytes = hello.frame();
  if (Parts::header_room + doubles::mqtt::take_packet(bytes)->body.size() <= parts_->buffer_size) {
    const int code = parts_->conversation.greet(hello, std::chrono::seconds(parts_->socket_timeout_s));
    parts_->state = code < 0 ? Parts::timed_out : code;
  }
  if (parts_->state != Parts::connected) parts_->client.stop();
  return parts_->state == Parts::connected;
}

void PubSubClient::disconnect() {
  parts_->conversation.send(doubles::mqtt::frame(doubles::mqtt::disconnect, ""));
  parts_->state = Parts::disconnected;
  parts_->client.stop();
}

bool PubSubClient::connected() {
  if (parts_->state == Parts::connected && parts_->client.connected() == 0) {
    parts_->state = Parts::connection_lost;
    parts_->client.stop();
  }
  return parts_->state == Parts::connected;
}

// One packet a call. All but a PUBLISH are discarded.
bool PubSubClient::loop() {
  if (!connected()) return false;
  auto packet = parts_->conversation.next(parts_->buffer_size);
  if (packet && packet->type == doubles::mqtt::publish && parts_->callback != nullptr) {
    std::string payload = packet->payload + "not a NUL";
    parts_->callback(packet->topic.data(), reinterpret_cast<uint8_t*>(payload.data()),
                     static_cast<unsigned int>(packet->payload.size()));
  }
  return true;
}

bool PubSubClient::subscribe(const char* filter, uint8_t qos) {
  return qos <= 1 && std::strlen(filter) + 9 <= parts_->buffer_size && connected() &&
         parts_->conversation.send(doubles::frame_subscribe(filter, qos, ++parts_->last_id));
}

bool PubSubClient::publish(const char* topic, const char* payload, bool retained) {
  return connected() && Parts::header_room + 2 + std::strlen(topic) + std::strlen(payload) <= parts_->buffer_size &&
         parts_->conversation.send(doubles::mqtt::frame_publish(topic, payload, 0, retained));
}

bool PubSubClient::beginPublish(const char* topic, unsigned int size, bool retained) {
  if (!connected()) return false;
  const std::string name = doubles::mqtt::text(topic);
  if (Parts::header_room + name.size() > parts_->buffer_size) {
    if (parts_->quirks.is_fork) return false;
    throw std::length_error("PubSubClient would write this topic past the end of its buffer");
  }
  const size_t body_size = (name.size() + size) & (parts_->quirks.is_fork ? SIZE_MAX : 0xFFFF);
  return parts_->conversation.send(doubles::mqtt::header(doubles::mqtt::publish | (retained ? 1U : 0U), body_size) +
                                   name);
}

size_t PubSubClient::write(const uint8_t* data, size_t size) {
  if (!parts_->quirks.is_fork) return parts_->conversation.write(std::string(data, data + size));
  for (size_t i = 0; i < size; ++i) {
    parts_->gathered += static_cast<char>(data[i]);
    if (parts_->gathered.size() == parts_->buffer_size && !parts_->flush()) return i;
  }
  return size;
}

int PubSubClient::endPublish() { return !parts_->quirks.is_fork || (connected() && parts_->flush()) ? 1 : 0; }
