// The adapter for coreMQTT 2 and 5, on the node's task. The context, set up with MQTT_Init and MQTT_InitStatefulQoS,
// and its callback stay the application's. coreMQTT opens no socket, so the adapter is given a `Network`:
//
//   bool open();   connects the context's transport; called only under Config::run_connection
//   void close();  may be called when it is closed already
#pragma once

#include <string.h>

#include "adapter.hpp"
#include "coremqtt_calls.hpp"

namespace larder {

template <class Network>
class CoreMqttAdapter {
 public:
  static constexpr bool shows_puback = true;
  static constexpr uint32_t connack_timeout_ms = 15000;

  // `user` and `password` are for Config::run_connection, and are not copied.
  CoreMqttAdapter(MQTTContext_t& context, Network& network, const char* user = nullptr, const char* password = nullptr)
      : context_(context), network_(network), user_(user), password_(password) {}

  // Call this from the context's callback. Returns true if the packet was for Larder.
  bool on_event(Inbox& node, const MQTTPacketInfo_t& packet, const MQTTDeserializedInfo_t& info) {
    if ((packet.type & 0xF0U) == MQTT_PACKET_TYPE_PUBLISH) return hand_over(node, *info.pPublishInfo);
    for (Awaited& awaited : awaited_) {
      if (packet.type != MQTT_PACKET_TYPE_PUBACK || awaited.id != info.packetIdentifier) continue;
      awaited.id = 0;
      if (!detail::core::is_refusal(info)) node.on_puback(awaited.tag);
      return true;
    }
    return false;
  }

  // Connects. It blocks while the network opens, and then for up to connack_timeout_ms.
  void connect(const Session& session) {
    if (!network_.open()) return;
    MQTTConnectInfo_t info = {};
    info.keepAliveSeconds = session.keep_alive_s;
    point(info.pClientIdentifier, info.clientIdentifierLength, session.client_id);
    point(info.pUserName, info.userNameLength, user_);
    point(info.pPassword, info.passwordLength, password_);
    const bool has_will = session.will_topic != nullptr;
    const MQTTPublishInfo_t will = describe({session.will_topic, session.will_payload,
                                             has_will ? strlen(session.will_payload) : 0, 0, 0, session.retain_will});
    settle(detail::core::connect(context_, info, has_will ? &will : nullptr, connack_timeout_ms, session.expiry_s));
    if (!is_up()) hang_up();
  }

  void disconnect() {
    if (is_up()) detail::core::disconnect(context_);
    hang_up();
  }

  // Calls MQTT_ProcessLoop. If the connection has failed, closes it and sets connectStatus to MQTTNotConnected.
  LinkState poll(Inbox& /*inbox*/) {
    if (context_.connectStatus == MQTTNotConnected) return LinkState::down;
    const MQTTStatus_t status = MQTT_ProcessLoop(&context_);
    if ((status == MQTTNeedMoreBytes || settle(status)) && is_up()) return LinkState::up;
    hang_up();
    return LinkState::down;
  }

  bool subscribe(const char* filter) {
    MQTTSubscribeInfo_t info = {};
    info.qos = MQTTQoS1;
    point(info.pTopicFilter, info.topicFilterLength, filter);
    return is_up() && settle(detail::core::subscribe(context_, info));
  }

  bool publish(const Message& message) {
    if (!is_up()) return false;
    const uint16_t id = message.tag != 0 ? await(message.tag) : 0;
    return settle(detail::core::publish(context_, describe(message), id, message.expiry_s));
  }

  AdapterLimits limits() const { return AdapterLimits{detail::core::max_packet_size(context_), 0}; }

  // Returns the status of the last coreMQTT call that failed.
  MQTTStatus_t error() const { return error_; }

 private:
  struct Awaited {
    uint32_t tag;
    uint16_t id;  // 0 for none
  };
  static constexpr size_t max_awaited = 4;       // a node awaits two; older ones have timed out
  static constexpr size_t max_topic_size = 383;  // a service may add its properties to a fixed topic

  template <class Size>
  static void point(const char*& pointer, Size& size, const char* text) {
    pointer = text;
    size = static_cast<Size>(text != nullptr ? strlen(text) : 0);
  }

  static MQTTPublishInfo_t describe(const Message& message) {
    MQTTPublishInfo_t info = {};
    info.qos = message.tag != 0 ? MQTTQoS1 : MQTTQoS0;
    info.retain = message.retain;
    point(info.pTopicName, info.topicNameLength, message.topic);
    info.pPayload = message.payload;
    info.payloadLength = message.size;
    return info;
  }

  static bool hand_over(Inbox& node, const MQTTPublishInfo_t& message) {
    if (message.topicNameLength > max_topic_size) return false;
    char topic[max_topic_size + 1] = {};
    memcpy(topic, message.pTopicName, message.topicNameLength);
    return node.on_message(topic, message.pPayload, message.payloadLength);
  }

  bool is_up() const { return context_.connectStatus == MQTTConnected; }

  uint16_t await(uint32_t tag) {
    Awaited& oldest = awaited_[next_++ % max_awaited];
    cancel(oldest);
    oldest = {tag, MQTT_GetPacketId(&context_)};
    return oldest.id;
  }

  // In a persistent session the client would keep its record of the id for ever, and run out of records.
  void cancel(Awaited& awaited) {
    if (awaited.id != 0) MQTT_CancelCallback(&context_, awaited.id);
    awaited.id = 0;
  }

  // A send that fails may stop in mid-packet.
  bool settle(MQTTStatus_t status) {
    if (status != MQTTSuccess) error_ = status;
    if (status == MQTTSendFailed) hang_up();
    return status == MQTTSuccess;
  }

  // Without a DISCONNECT, so that the broker publishes the will. The client has no call for that.
  void hang_up() {
    for (Awaited& awaited : awaited_) cancel(awaited);
    context_.connectStatus = MQTTNotConnected;
    context_.index = 0;
    network_.close();
  }

  MQTTContext_t& context_;
  Network& network_;
  const char* user_;
  const char* password_;
  MQTTStatus_t error_ = MQTTSuccess;
  Awaited awaited_[max_awaited] = {};
  size_t next_ = 0;
};

}  // namespace larder
