#include "common/mqtt_connection.hpp"

#include <mosquitto.h>
#include <poll.h>

#include <algorithm>
#include <utility>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

constexpr int mqtt_keep_alive_s = 30;
constexpr int max_reads_per_poll = 1000;
constexpr size_t max_bytes_per_poll = size_t{8} << 20;

mosquitto* new_mqtt_client(const MqttSettings& settings, MqttConnection* owner) {
  [[maybe_unused]] static const int initialised = mosquitto_lib_init();
  mosquitto* client = mosquitto_new(settings.client_id.c_str(), !settings.persistent_session, owner);
  if (client == nullptr) throw Failure(EX_USAGE, "the MQTT client id must be UTF-8 text, and not empty");
  return client;
}

}  // namespace

MqttConnection::MqttConnection(MqttSettings settings)
    : settings_(std::move(settings)), client_(new_mqtt_client(settings_, this), mosquitto_destroy) {
  mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_connect_callback_set(
      client_.get(), [](mosquitto*, void* self, int code) { static_cast<MqttConnection*>(self)->on_connack(code); });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* self, int, int count, const int* granted) {
    static_cast<MqttConnection*>(self)->on_suback(count, granted);
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
    auto& self = *static_cast<MqttConnection*>(owner);
    const std::string_view payload(static_cast<const char*>(message->payload),
                                   static_cast<size_t>(message->payloadlen));
    self.inbox_.push_back({message->topic, std::string(payload), message->retain});
    self.inbox_bytes_ += payload.size();
  });
}

MqttConnection::~MqttConnection() { mosquitto_disconnect(client_.get()); }

void MqttConnection::connect() {
  state_ = State::connecting;
  const BrokerUrl& broker = settings_.broker;
  // The asynchronous call would try only the host's first address, and `localhost` often has two.
  close_on_error(mosquitto_connect(client_.get(), broker.host.c_str(), broker.port, mqtt_keep_alive_s));
}

std::vector<MqttMessage> MqttConnection::poll(std::chrono::milliseconds wait) {
  inbox_bytes_ = 0;
  for (int reads = 0; state_ != State::closed && reads < max_reads_per_poll; ++reads) {
    close_on_error(mosquitto_loop(client_.get(), reads == 0 ? static_cast<int>(wait.count()) : 0, 1));
    if (inbox_bytes_ >= max_bytes_per_poll || !readable()) break;
  }
  return std::exchange(inbox_, {});
}

bool MqttConnection::publish(const std::string& topic, std::string_view payload, int qos, bool retained) {
  return mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()), payload.data(), qos,
                           retained) == MOSQ_ERR_SUCCESS;
}

void MqttConnection::on_connack(int code) {
  if (code != 0) return close(mosquitto_connack_string(code));
  subacks_due_ = settings_.subscriptions.size();
  if (subacks_due_ == 0) state_ = State::ready;
  for (const std::string& filter : settings_.subscriptions) {
    close_on_error(mosquitto_subscribe(client_.get(), nullptr, filter.c_str(), 1));
  }
}

void MqttConnection::on_suback(int count, const int* granted) {
  const auto refused = [](int qos) { return qos > 2; };
  if (std::any_of(granted, granted + count, refused)) return close("the broker refused the subscription");
  if (state_ == State::connecting && --subacks_due_ == 0) state_ = State::ready;
}

void MqttConnection::close_on_error(int result) {
  if (result == MOSQ_ERR_KEEPALIVE) return close("the broker stopped answering");  // libmosquitto has no text for it
  if (result != MOSQ_ERR_SUCCESS) close(mosquitto_strerror(result));
}

void MqttConnection::close(std::string why) {
  if (state_ == State::closed) return;  // the first cause is the telling one
  state_ = State::closed;
  error_ = std::move(why);
  if (!error_.empty() && error_.back() == '.') error_.pop_back();
}

bool MqttConnection::readable() const {
  pollfd socket{mosquitto_socket(client_.get()), POLLIN, 0};
  return ::poll(&socket, 1, 0) > 0;
}

}  // namespace larder::cli
