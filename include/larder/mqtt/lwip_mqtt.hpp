// The adapter for the MQTT client of lwIP 2.1 and 2.2, under NO_SYS or with a tcpip thread.
//
// The client has one set of callbacks, which the application needs too. The adapter puts its own in front of them, and
// passes every call on. They run in lwIP's context, which may be an interrupt, so they only leave things for poll().
#pragma once

#include <netif/ppp/ppp_opts.h>  // for lwIP's count of its own timers

#include "lwip_context.hpp"
#include "lwip_input.hpp"
#include "lwip_output.hpp"
#include "mailbox.hpp"

namespace larder {

// `MaxCommandSize` is as for EspMqttAdapter. `MaxMessageSize` is the largest packet that goes out, unless TCP_SND_BUF
// or MEM_SIZE allows less; the adapter reserves that much RAM. `Guard` is as LwipGuard. Never call the node from a
// callback of lwIP's.
template <size_t MaxCommandSize = 1024, size_t MaxMessageSize = 1024, class Guard = LwipGuard>
class LwipMqttAdapter {
  static_assert(MaxMessageSize >= 400 && MaxMessageSize <= 0xFFFF,
                "LwipMqttAdapter's largest message must be from 400 to 65,535 bytes");
#if !MEMP_MEM_MALLOC && !LWIP_TIMERS_CUSTOM && !PPP_SUPPORT  // with these, the count does not show whether one is left
  static_assert(MEMP_NUM_SYS_TIMEOUT > LWIP_NUM_SYS_TIMEOUT_INTERNAL,
                "lwIP has no timer left for its MQTT client, and would stop at the first connection: "
                "put #define MEMP_NUM_SYS_TIMEOUT (LWIP_NUM_SYS_TIMEOUT_INTERNAL + 1) in lwipopts.h");
#endif

 public:
  static constexpr bool shows_puback = true;

  // `client` is a static object, or comes from mqtt_client_new(). The adapter must outlive the client's connections.
  explicit LwipMqttAdapter(mqtt_client_t& client) : client_(client) {}

  // For Config::run_connection, on the node's task. Call it again when the address changes. Of `login`, the user,
  // password and tls_config are used, and what they point to is not copied.
  void set_broker(const ip_addr_t& address, uint16_t port = MQTT_PORT, const mqtt_connect_client_info_t& login = {}) {
    address_ = address;
    port_ = port;
    login_ = login;
  }

  // Starts to connect, and does not wait.
  void connect(const Session& session) {
    mqtt_connect_client_info_t info = {};
    info.client_id = session.client_id;
    info.client_user = null_if_empty(login_.client_user);
    info.client_pass = null_if_empty(login_.client_pass);
    info.keep_alive = session.keep_alive_s;
    info.will_topic = session.will_topic;
    info.will_msg = session.will_topic != nullptr ? session.will_payload : nullptr;
    info.will_retain = session.retain_will ? 1 : 0;
#if LWIP_ALTCP && LWIP_ALTCP_TLS
    info.tls_config = login_.tls_config;
#endif
    const char* const texts[] = {info.client_id, info.client_user, info.client_pass, info.will_topic, info.will_msg};
    size_t body_size = connect_head_size;
    for (const char* text : texts) body_size += text != nullptr ? 2 + strlen(text) : 0;
    error_ = port_ == 0 ? "the adapter has no broker: call set_broker()"
             : !detail::lwip_ring_takes(0, body_size)
                 ? "the device id, will and login are too long for lwIP: raise MQTT_OUTPUT_RINGBUF_SIZE"
                 : nullptr;
    if (error_ == nullptr) detail::in_lwip<Guard>([&] { open(info, body_size); });
  }

  // lwIP has to run a little longer, for TCP to deliver the last bytes.
  void disconnect() {
    detail::in_lwip<Guard>([this] {
      if (is_as_reported()) outbox_.say_goodbye(client_);
      mqtt_disconnect(&client_);
    });
  }

  void set_needs(const Needs& needs) { mailbox_.set_needs(needs); }
  AdapterLimits limits() const { return AdapterLimits{static_cast<uint32_t>(max_message), max_unanswered}; }

  LinkState poll(Inbox& inbox) {
    uint32_t tags[max_unanswered] = {};
    detail::in_lwip<Guard>([&] {
      follow_client();
      for (size_t i = 0; i < max_unanswered; ++i) tags[i] = requests_[i].take_puback();
    });
    mailbox_.deliver(inbox);
    for (const uint32_t tag : tags) {
      if (tag != 0) inbox.on_puback(tag);
    }
    return state_;
  }

  // lwIP closes the connection on a message whose topic does not fit its buffer, so such a filter is refused.
  bool subscribe(const char* filter) {
    const size_t size = strlen(filter);
    if (size + inbound_overhead > MQTT_VAR_HEADER_BUFFER_LEN) {
      error_ = "the prefix and device id, or the topic, are too long for lwIP: raise MQTT_VAR_HEADER_BUFFER_LEN";
      return false;
    }
    bool is_taken = false;
    detail::in_lwip<Guard>([&] {
      is_taken = is_as_reported() && detail::lwip_ring_takes(detail::lwip_ring_used(client_), size + 5) &&
                 mqtt_subscribe(&client_, filter, 1, nullptr, nullptr) == ERR_OK;
    });
    return is_taken;
  }

  bool publish(const Message& message) {
    bool is_taken = false;
    detail::in_lwip<Guard>([&] { is_taken = is_as_reported() && send(message); });
    return is_taken;
  }

  // Returns a sentence if the adapter cannot connect or subscribe with these settings, or else null.
  const char* error() const { return error_; }

  // Returns how many incoming messages found no room between two polls. Their senders repeat them.
  uint32_t dropped() const { return mailbox_.dropped(); }

 private:
  // TCP copies a packet to lwIP's heap, and needs some more there for headers.
  static constexpr size_t heap_room = MEM_LIBC_MALLOC || MEM_USE_POOLS ? 0xFFFF : size_t{MEM_SIZE} / 3 * 2;
  static constexpr size_t tcp_room = heap_room < (TCP_SND_BUF) ? heap_room : (TCP_SND_BUF);
  static constexpr size_t max_message = MaxMessageSize < tcp_room ? MaxMessageSize : tcp_room;
  static constexpr uint8_t max_unanswered = detail::Mailbox<MaxCommandSize>::max_unanswered;
  static constexpr size_t connect_head_size = 10;  // the protocol's name and level, the flags, and the keep-alive
  static constexpr size_t connect_flags_at = 7;
  // The fixed header, the topic's length and the packet id, and "receipt" where the filter has "+".
  static constexpr size_t inbound_overhead = 3 + 2 + 2 + 6;

  // lwIP takes an empty user or password for a fatal error.
  static const char* null_if_empty(const char* text) { return text != nullptr && *text != 0 ? text : nullptr; }

  // All that follows runs in lwIP's context.

  // lwIP always asks for a clean session, which would drop the commands for a sleeping device. Its CONNECT waits in the
  // ring until TCP is open, so the flag can still be cleared.
  void open(const mqtt_connect_client_info_t& info, size_t body_size) {
    const Listener listener = listener_of_client();  // lwIP 2.1 forgets it
    if (mqtt_client_connect(&client_, &address_, port_, &on_connection, this, &info) != ERR_OK) return;
    client_.output.buf[detail::mqtt_packet_size(body_size) - body_size + connect_flags_at] &= 0xFD;
    mqtt_set_inpub_callback(&client_, listener.on_topic, listener.on_data, listener.argument);
    watcher_ = Watcher();
    has_ended_ = true;
    listen();
  }

  // Each mqtt_client_connect() sets the connection's callback, so one that is not ours shows a new connection.
  bool is_as_reported() const {
    return state_ == LinkState::up && !has_ended_ && client_.connect_cb == &on_connection &&
           mqtt_client_is_connected(&client_) != 0;
  }

  void follow_client() {
    const bool goes_on = is_as_reported();
    const bool is_up = goes_on || (state_ != LinkState::up && mqtt_client_is_connected(&client_) != 0);
    state_ = is_up ? LinkState::up : client_.conn != nullptr ? LinkState::connecting : LinkState::down;
    has_ended_ = false;
    if (!goes_on) outbox_.clear();
    outbox_.flush(client_);
    listen();
    input_.take_over(client_, &on_bytes);
    if (client_.connect_cb == &on_connection) return;
    watcher_ = Watcher{client_.connect_cb, client_.connect_arg};
    client_.connect_cb = &on_connection;
    client_.connect_arg = this;
  }

  bool send(const Message& message) {
    if (message.tag == 0) return outbox_.publish(client_, message, 0);
    for (detail::LwipRequest& request : requests_) {
      if (!request.is_free()) continue;
      const uint16_t id = detail::LwipRequest::next_id(client_);
      if (!outbox_.publish(client_, message, id)) return false;
      request.await(client_, id, message.tag);
      return true;
    }
    return false;
  }

  // The application's callbacks, for messages and for the connection.
  struct Listener {
    mqtt_incoming_publish_cb_t on_topic;
    mqtt_incoming_data_cb_t on_data;
    void* argument;
  };
  struct Watcher {
    mqtt_connection_cb_t on_connection;
    void* argument;
  };

  Listener listener_of_client() const { return Listener{client_.pub_cb, client_.data_cb, client_.inpub_arg}; }

  void listen() {
    if (client_.pub_cb == &on_topic) return;
    listener_ = listener_of_client();
    mqtt_set_inpub_callback(&client_, &on_topic, &on_data, this);
    topic_size_ = 0;  // the rest of a message that is coming in is passed over
  }

  static err_t on_bytes(void* its_client, struct altcp_pcb* conn, pbuf* chain, err_t error) {
    mqtt_client_t& client = *static_cast<mqtt_client_t*>(its_client);
    return static_cast<LwipMqttAdapter*>(client.connect_arg)->input_.receive(client, conn, chain, error);
  }

  static void on_connection(mqtt_client_t* client, void* adapter, mqtt_connection_status_t status) {
    const Watcher watcher = static_cast<LwipMqttAdapter*>(adapter)->watcher_;
    if (watcher.on_connection != nullptr) watcher.on_connection(client, watcher.argument, status);
  }

  // The topic is copied, because the payload may come in a later piece.
  static void on_topic(void* adapter, const char* topic, u32_t total_size) {
    LwipMqttAdapter& self = *static_cast<LwipMqttAdapter*>(adapter);
    self.topic_size_ = detail::smaller(strlen(topic), sizeof self.topic_);
    memcpy(self.topic_, topic, self.topic_size_);
    self.total_size_ = total_size;
    self.offset_ = 0;
    if (self.listener_.on_topic != nullptr) self.listener_.on_topic(self.listener_.argument, topic, total_size);
  }

  static void on_data(void* adapter, const u8_t* data, u16_t size, u8_t flags) {
    LwipMqttAdapter& self = *static_cast<LwipMqttAdapter*>(adapter);
    if (self.topic_size_ != 0)
      self.mailbox_.put({self.topic_, self.topic_size_, data, size, self.offset_, self.total_size_});
    self.offset_ += size;
    if (self.listener_.on_data != nullptr) self.listener_.on_data(self.listener_.argument, data, size, flags);
  }

  mqtt_client_t& client_;
  ip_addr_t address_ = {};
  uint16_t port_ = 0;
  mqtt_connect_client_info_t login_ = {};
  const char* error_ = nullptr;

  LinkState state_ = LinkState::down;  // as poll() last reported it
  bool has_ended_ = false;             // connect() has replaced that connection
  Listener listener_ = {};
  Watcher watcher_ = {};
  detail::LwipInput input_;
  detail::LwipOutbox<max_message> outbox_;
  detail::LwipRequest requests_[max_unanswered];
  detail::Mailbox<MaxCommandSize> mailbox_;

  // The message that is coming in.
  char topic_[MQTT_VAR_HEADER_BUFFER_LEN] = {};
  size_t topic_size_ = 0;
  size_t total_size_ = 0;
  size_t offset_ = 0;
};

}  // namespace larder
