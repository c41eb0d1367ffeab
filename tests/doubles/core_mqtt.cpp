#include "core_mqtt_parts.hpp"

namespace {

std::string core_text(const void* text, size_t size) {
  return size != 0 ? std::string(static_cast<const char*>(text), size) : "";
}

// A failed send leaves the socket open, for the application to close.
MQTTStatus_t core_send(MQTTContext_t* context, const std::string& bytes) {
  if (context->parts->conversation.send(bytes)) return MQTTSuccess;
  context->connectStatus = MQTTDisconnectPending;
  return MQTTSendFailed;
}

}  // namespace

MQTTStatus_t MQTTPropertyBuilder_Init(MQTTPropBuilder_t* builder, uint8_t* /*buffer*/, size_t size) {
  *builder = {0, UINT32_MAX};
  return size >= 10 ? MQTTSuccess : MQTTNoMemory;
}

MQTTStatus_t MQTTPropAdd_MaxPacketSize(MQTTPropBuilder_t* builder, uint32_t size, const uint8_t* /*packet_type*/) {
  builder->max_packet_size = size;
  return MQTTSuccess;
}

MQTTStatus_t MQTTPropAdd_SessionExpiry(MQTTPropBuilder_t* builder, uint32_t seconds, const uint8_t* /*packet_type*/) {
  builder->expiry_s = seconds;
  return MQTTSuccess;
}

MQTTStatus_t MQTTPropAdd_MessageExpiry(MQTTPropBuilder_t* builder, uint32_t seconds, const uint8_t* packet_type) {
  return MQTTPropAdd_SessionExpiry(builder, seconds, packet_type);
}

uint16_t MQTT_GetPacketId(MQTTContext_t* context) { return ++context->parts->last_id; }

MQTTStatus_t MQTT_CancelCallback(const MQTTContext_t* context, uint16_t id) {
  return context->parts->records.erase(id) != 0 ? MQTTSuccess : MQTTBadParameter;
}

MQTTStatus_t MQTT_Connect(MQTTContext_t* context, const MQTTConnectInfo_t* info, const MQTTPublishInfo_t* will,
                          uint32_t timeout_ms, bool* /*session_present*/, MQTTPropBuilder_t* properties,
                          const MQTTPropBuilder_t* /*will_properties*/) {
  if (context->connectStatus != MQTTNotConnected) return MQTTStatusConnected;
  if (properties != nullptr && properties->max_packet_size > context->networkBuffer.size) return MQTTBadParameter;
  const MQTTPublishInfo_t last = will != nullptr ? *will : MQTTPublishInfo_t{};
  const doubles::Hello hello{core_text(info->pClientIdentifier, info->clientIdentifierLength),
                             core_text(info->pUserName, info->userNameLength),
                             core_text(info->pPassword, info->passwordLength),
                             core_text(last.pTopicName, last.topicNameLength),
                             core_text(last.pPayload, last.payloadLength),
                             last.qos,
                             last.retain,
                             info->cleanSession,
                             info->keepAliveSeconds};
  context->parts->last_expiry_s = properties != nullptr ? properties->expiry_s : 0;
  const int code = context->parts->conversation.greet(hello, std::chrono::milliseconds(timeout_ms));
  if (code != 0) return code < 0 ? MQTTRecvFailed : MQTTServerRefused;
  context->connectStatus = MQTTConnected;
  return MQTTSuccess;
}

MQTTStatus_t MQTT_Subscribe(MQTTContext_t* context, const MQTTSubscribeInfo_t* list, size_t /*count*/, uint16_t id,
                            const MQTTPropBuilder_t* /*properties*/) {
  return core_send(context,
                   doubles::frame_subscribe(core_text(list->pTopicFilter, list->topicFilterLength), list->qos, id));
}

MQTTStatus_t MQTT_Publish(MQTTContext_t* context, const MQTTPublishInfo_t* info, uint16_t id,
                          const MQTTPropBuilder_t* properties) {
  CoreMqttParts& parts = *context->parts;
  if (info->qos != MQTTQoS0) {
    if (id == 0) return MQTTBadParameter;
    if (parts.records.size() == CoreMqttParts::max_records) return MQTTNoMemory;
    parts.records.insert(id);
  }
  parts.last_expiry_s = properties != nullptr ? properties->expiry_s : 0;
  return core_send(context, doubles::mqtt::frame_publish(core_text(info->pTopicName, info->topicNameLength),
                                                         core_text(info->pPayload, info->payloadLength),
                                                         info->qos != MQTTQoS0 ? id : 0, info->retain));
}

MQTTStatus_t MQTT_Disconnect(MQTTContext_t* context, const MQTTPropBuilder_t* /*properties*/, const void* /*reason*/) {
  const MQTTStatus_t status = core_send(context, doubles::mqtt::frame(doubles::mqtt::disconnect, ""));
  context->connectStatus = MQTTNotConnected;
  return status;
}

MQTTStatus_t MQTT_ProcessLoop(MQTTContext_t* context) {
  CoreMqttParts& parts = *context->parts;
  if (parts.transport.connected() == 0) {
    context->connectStatus = MQTTDisconnectPending;
    return MQTTRecvFailed;
  }
  const auto packet = parts.conversation.next();
  if (!packet) return MQTTSuccess;
  if (packet->type == doubles::mqtt::puback && parts.records.erase(packet->id) == 0) return MQTTBadResponse;
  const std::string topic = packet->topic + "not a NUL";
  MQTTPublishInfo_t message{
      MQTTQoS0, false, topic.data(), packet->topic.size(), packet->payload.data(), packet->payload.size()};
  const bool is_message = packet->type == doubles::mqtt::publish;
  parts.callback({static_cast<uint8_t>(packet->type | (is_message && packet->id != 0 ? 2U : 0U))},
                 {packet->id, is_message ? &message : nullptr, nullptr});
  return MQTTSuccess;
}
