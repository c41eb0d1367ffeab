// What a context of the coreMQTT double is made of: its transport, its callback and its records of packet ids.
#pragma once

#include <functional>
#include <set>

#include "conversation.hpp"
#include "core_mqtt.h"

struct CoreMqttParts {
  static constexpr size_t max_records = 10;

  explicit CoreMqttParts(Client& its_transport) : transport(its_transport), conversation(its_transport) {}

  Client& transport;
  doubles::Conversation conversation;
  std::function<void(const MQTTPacketInfo_t&, const MQTTDeserializedInfo_t&)> callback;
  std::set<uint16_t> records;  // of messages at QoS 1; a persistent session keeps them
  uint16_t last_id = 0;
  uint32_t last_expiry_s = 0;  // of the last CONNECT or PUBLISH
};
