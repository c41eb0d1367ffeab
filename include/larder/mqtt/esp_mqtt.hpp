// The adapter for Espressif's esp-mqtt, in ESP-IDF 4.4 to 6. It listens beside the application's own event handler.
//
// Events come on the MQTT task, with the client's lock held, so the handler only leaves them for poll(). That lock is
// also held for the whole of a connect, so nothing that takes it is called while one may be under way.
#pragma once

#include "esp_mqtt_config.hpp"
#include "link_watch.hpp"
#include "mailbox.hpp"
#include "pubacks.hpp"
#include "shared_value.hpp"

namespace larder {

// `MaxCommandSize` is the largest command, with its topic, that is sure to find room between two polls. The adapter
// reserves twice that much RAM for commands, and 1 KiB for receipts.
template <size_t MaxCommandSize = 1024>
class EspMqttAdapter {
 public:
  static constexpr bool shows_puback = true;

  // A message at QoS 1 is refused while the outbox holds more than this. Only free_on_puback() sends any.
  static constexpr int max_outbox_bytes = 4096;

  // Registers the adapter's event handler. Call it after esp_mqtt_client_init(&config), and before the client starts;
  // under Config::run_connection, the node starts it. The adapter and the text in `config` must outlive the client.
  esp_err_t attach(esp_mqtt_client_handle_t client, const esp_mqtt_client_config_t& config) {
    client_ = client;
    config_ = config;
    return esp_mqtt_client_register_event(client, MQTT_EVENT_ANY, &on_event, this);
  }

  // Starts to connect, and does not wait. An earlier attempt cannot be cancelled, so it goes on instead.
  void connect(const Session& session) {
    if (client_ == nullptr || link_.now() != LinkState::down) return;
    link_.set(LinkState::connecting);
    if (is_started_ && esp_mqtt_client_reconnect(client_) == ESP_OK) return;
    is_started_ = detail::apply_session(session, client_, config_) && esp_mqtt_client_start(client_) == ESP_OK;
    if (!is_started_) link_.set(LinkState::down);
  }

  // Stops a connected client, which takes up to a second and empties its outbox. esp_mqtt_client_disconnect() is not
  // used, because it returns before DISCONNECT is sent, and deep sleep comes next.
  void disconnect() {
    if (link_.now() != LinkState::up || esp_mqtt_client_stop(client_) != ESP_OK) return;
    is_started_ = false;
    link_.set(LinkState::down);
  }

  void set_needs(const Needs& needs) { mailbox_.set_needs(needs); }
  AdapterLimits limits() const {
    return AdapterLimits{max_packet_size_.get(), detail::Mailbox<MaxCommandSize>::max_unanswered};
  }

  LinkState poll(Inbox& inbox) {
    const LinkState state = link_.report();
    mailbox_.deliver(inbox);
    pubacks_.deliver(inbox);
    if (state != LinkState::up) pubacks_.forget();
    return state;
  }

  bool subscribe(const char* filter) { return link_.is_up() && esp_mqtt_client_subscribe(client_, filter, 1) >= 0; }

  // At QoS 0 a message goes straight to the socket, and never into the outbox.
  bool publish(const Message& message) {
    if (!link_.is_up()) return false;
    if (message.tag == 0) return send(message, 0) >= 0;
    if (esp_mqtt_client_get_outbox_size(client_) > max_outbox_bytes) return false;
    pubacks_.begin_publish();
    const int id = send(message, 1);
    pubacks_.end_publish(static_cast<uint16_t>(id > 0 ? id : 0), message.tag);
    return id > 0;
  }

  // Returns how many incoming messages found no room between two polls. Their senders repeat them.
  uint32_t dropped() const { return mailbox_.dropped(); }

 private:
  int send(const Message& message, int qos) {
#ifdef CONFIG_MQTT_PROTOCOL_5
    if (message.expiry_s != 0 && config_.session.protocol_ver == MQTT_PROTOCOL_V_5) {
      property_.message_expiry_interval = message.expiry_s;
      esp_mqtt5_client_set_publish_property(client_, &property_);
    }
#endif
    const char* const payload = message.size != 0 ? message.payload : nullptr;  // a size of 0 would mean strlen
    return esp_mqtt_client_publish(client_, message.topic, payload, static_cast<int>(message.size), qos,
                                   message.retain ? 1 : 0);
  }

  static void on_event(void* self, esp_event_base_t /*base*/, int32_t /*id*/, void* event) {
    static_cast<EspMqttAdapter*>(self)->note(*static_cast<const esp_mqtt_event_t*>(event));
  }

  void note(const esp_mqtt_event_t& event) {
    const esp_mqtt_event_id_t kind = event.event_id;
    if (kind == MQTT_EVENT_BEFORE_CONNECT) link_.set(LinkState::connecting);
    if (kind == MQTT_EVENT_CONNECTED) {
      max_packet_size_.set(max_packet_size_in(&event));
      link_.set(LinkState::up);
    }
    if (kind == MQTT_EVENT_DISCONNECTED) link_.set(LinkState::down);
    if (kind == MQTT_EVENT_PUBLISHED && !is_refusal(&event)) pubacks_.put(static_cast<uint16_t>(event.msg_id));
    if (kind != MQTT_EVENT_DATA) return;
    mailbox_.put({event.topic, static_cast<size_t>(event.topic_len), event.data, static_cast<size_t>(event.data_len),
                  static_cast<size_t>(event.current_data_offset), static_cast<size_t>(event.total_data_len)});
  }

  // Only MQTT 5 has a reason code, and only the later releases pass it on.
  template <class Event>
  static auto is_refusal(const Event* event) -> decltype(event->reason_code >= 0x80) {
    return event->reason_code >= 0x80;
  }
  static bool is_refusal(const void* /*event*/) { return false; }

  // The same holds for the broker's limit on a packet. 0 if there is none.
  template <class Event>
  static auto max_packet_size_in(const Event* event) -> decltype(event->property->server.maximum_packet_size) {
    return event->property != nullptr ? event->property->server.maximum_packet_size : 0;
  }
  static uint32_t max_packet_size_in(const void* /*event*/) { return 0; }

  esp_mqtt_client_handle_t client_ = nullptr;
  esp_mqtt_client_config_t config_ = {};
  bool is_started_ = false;
  detail::LinkWatch link_;
  detail::SharedValue max_packet_size_;
  detail::Pubacks pubacks_;
  detail::Mailbox<MaxCommandSize> mailbox_;
#ifdef CONFIG_MQTT_PROTOCOL_5
  esp_mqtt5_publish_property_config_t property_ = {};  // the client keeps a pointer to it
#endif
};

}  // namespace larder
