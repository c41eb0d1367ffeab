#include "common/mqtt_connection.hpp"

#include <mosquitto.h>
#include <poll.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

constexpr int mqtt_keep_alive_s = 30;
constexpr std::chrono::seconds mqtt_connect_timeout{15};
constexpr int max_reads_per_poll = 1000;
constexpr size_t max_bytes_per_poll = size_t{8} << 20;

}  // namespace

MqttConnection::MqttConnection(MqttSettings settings) : settings_(std::move(settings)) {
  [[maybe_unused]] static const int initialised = mosquitto_lib_init();
  const std::string& id = settings_.client_id;
  if (id.empty() || mosquitto_validate_utf8(id.data(), static_cast<int>(id.size())) != MOSQ_ERR_SUCCESS) {
    throw Failure(EX_USAGE, "the MQTT client id must be UTF-8 text, and not empty");
  }
}

void MqttConnection::connect() {
  client_.reset();
  state_ = State::connecting;
  connack_due_ = std::chrono::steady_clock::now() + mqtt_connect_timeout;
  // An attempt that is still under way is taken up again. A second could be evicted by it, as they share a client id.
  if (dial_.is_started()) return;
  larder::detail::MosquittoHandle client(
      mosquitto_new(settings_.client_id.c_str(), !settings_.persistent_session, this));
  close_on_error(client ? settings_.broker.apply(client.get()) : MOSQ_ERR_ERRNO);
  if (state_ == State::closed) return;
  mosquitto_int_option(client.get(), MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_int_option(client.get(), MOSQ_OPT_SEND_MAXIMUM, UINT16_MAX);  // callers keep their own windows
  dial_.start(std::move(client), {settings_.broker.host, settings_.broker.port, mqtt_keep_alive_s, 0});
}

std::vector<MqttMessage> MqttConnection::poll(std::chrono::milliseconds wait) {
  if (state_ == State::connecting && !client_) await_dial(std::exchange(wait, {}));
  if (state_ == State::ready && max_qos_ == 0) request_ack();
  inbox_bytes_ = 0;
  if (settings_.defers_acks) read_without_acks();
  const int most_reads = settings_.defers_acks ? 0 : max_reads_per_poll;
  for (int reads = 0; client_ && state_ != State::closed && reads < most_reads; ++reads) {
    close_on_error(mosquitto_loop(client_.get(), reads == 0 ? static_cast<int>(wait.count()) : 0, 1));
    if (inbox_bytes_ >= max_bytes_per_poll || !readable()) break;
  }
  if (connack_due_ && std::chrono::steady_clock::now() > *connack_due_) close("the broker did not answer in time");
  return std::exchange(inbox_, {});
}

// What is queued is written first, and nothing after that. mosquitto_loop() would read and then write.
void MqttConnection::read_without_acks() {
  const auto is_open = [this] { return client_ && state_ != State::closed; };
  if (is_open()) close_on_error(mosquitto_loop_misc(client_.get()));
  if (is_open()) close_on_error(mosquitto_loop_write(client_.get(), 1));
  for (size_t reads = 0; is_open() && reads < most_deferred && inbox_bytes_ < max_bytes_per_poll && readable();
       ++reads) {
    close_on_error(mosquitto_loop_read(client_.get(), 1));
  }
}

void MqttConnection::subscribe(const std::string& filter) {
  const auto [request, is_new] = requested_.emplace(filter, 0);
  if (is_new) close_on_error(mosquitto_subscribe(client_.get(), &request->second, filter.c_str(), 1));
}

bool MqttConnection::publish(const std::string& topic, std::string_view payload, int qos, bool retained) {
  return client_ && mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()),
                                      payload.data(), std::min(qos, max_qos_), retained) == MOSQ_ERR_SUCCESS;
}

int MqttConnection::publish_for_ack(const MqttMessage& message) {
  if (!client_ || state_ == State::closed) return 0;
  int id = 0;
  close_on_error(mosquitto_publish(client_.get(), &id, message.topic.c_str(), static_cast<int>(message.payload.size()),
                                   message.payload.data(), max_qos_, message.retained));
  if (state_ == State::closed) return 0;
  unacknowledged_.insert(id);
  return id;
}

void MqttConnection::await_dial(std::chrono::milliseconds wait) {
  const auto end = std::chrono::steady_clock::now() + wait;
  while (!dial_.is_done()) {
    if (std::chrono::steady_clock::now() >= end) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  larder::detail::MosquittoDial::Outcome outcome = dial_.take();
  if (!outcome.handle) return close(outcome.error);
  client_ = std::move(outcome.handle);
  set_callbacks();
  if (settings_.defers_acks) defer_acks();
}

// libmosquitto 2.0 sends a PUBACK before it calls back with the message (lib/handle_publish.c). But a client that is
// marked as threaded only queues its packets, until mosquitto_loop_write() (packet__queue in lib/packet_mosq.c).
void MqttConnection::defer_acks() {
  mosquitto_threaded_set(client_.get(), true);
  // The DUP flag shows only in the log, just before the message. Were the words to change, none would seem repeated.
  mosquitto_log_callback_set(client_.get(), [](mosquitto*, void* owner, int, const char* text) {
    auto& self = *static_cast<MqttConnection*>(owner);
    const std::string_view line = text;
    const std::string start = "Client " + self.settings_.client_id + " received PUBLISH (d";
    if (line.rfind(start, 0) == 0) self.is_next_repeated_ = line.substr(start.size(), 1) == "1";
  });
}

// Only once the handle is back from the dial, so that an attempt which outlives this object cannot call into it.
void MqttConnection::set_callbacks() {
  mosquitto_connect_with_flags_callback_set(client_.get(), [](mosquitto*, void* self, int code, int flags) {
    static_cast<MqttConnection*>(self)->on_connack(code, (flags & 1) != 0);
  });
  mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* self, int id, int count, const int* granted) {
    if (count > 0) static_cast<MqttConnection*>(self)->on_suback(id, *granted);
  });
  mosquitto_unsubscribe_callback_set(
      client_.get(), [](mosquitto*, void* self, int) { static_cast<MqttConnection*>(self)->on_unsuback(); });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto*, void* owner, int id) {
    auto& self = *static_cast<MqttConnection*>(owner);
    if (self.max_qos_ != 0) self.unacknowledged_.erase(id);  // at QoS 0 this call only means "written"
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
    auto& self = *static_cast<MqttConnection*>(owner);
    const std::string_view payload(static_cast<const char*>(message->payload),
                                   static_cast<size_t>(message->payloadlen));
    self.inbox_.push_back(
        {message->topic, std::string(payload), message->retain, message->mid, self.is_next_repeated_});
    self.inbox_bytes_ += payload.size();
  });
}

void MqttConnection::on_connack(int code, bool has_session) {
  if (code != 0) return close(mosquitto_connack_string(code));
  connack_due_.reset();
  unacknowledged_.clear();
  awaiting_unsuback_.clear();
  awaits_round_trip_ = false;
  requested_.clear();
  granted_.clear();
  ++accepted_;
  new_sessions_ += has_session ? 0 : 1;
  // A broker hangs up on a QoS above its limit. Only its answer to a subscription shows that limit.
  max_qos_ = settings_.subscriptions.empty() ? 1 : 0;
  if (settings_.subscriptions.empty()) state_ = State::ready;
  for (const std::string& filter : settings_.subscriptions) subscribe(filter);
}

void MqttConnection::on_suback(int id, int granted_qos) {
  const auto request =
      std::find_if(requested_.begin(), requested_.end(), [id](const auto& entry) { return entry.second == id; });
  if (request == requested_.end()) return;
  request->second = 0;
  const bool is_refused = granted_qos > 2;
  if (!is_refused) granted_.insert(request->first);
  if (state_ != State::connecting) return;
  if (is_refused) return close("the broker refused the subscription to " + request->first);
  if (granted_qos > 0) max_qos_ = 1;
  if (granted_.size() == requested_.size()) state_ = State::ready;
}

// A broker reads a connection in order, and answers an UNSUBSCRIBE even for a filter that was never subscribed to.
void MqttConnection::start_round_trip() {
  awaits_round_trip_ = true;
  close_on_error(mosquitto_unsubscribe(client_.get(), nullptr, "larder-unused"));
}

// QoS 0 has no acknowledgement.
void MqttConnection::request_ack() {
  if (unacknowledged_.empty() || !awaiting_unsuback_.empty()) return;
  awaiting_unsuback_ = unacknowledged_;
  start_round_trip();
}

void MqttConnection::on_unsuback() {
  awaits_round_trip_ = false;
  for (const int id : std::exchange(awaiting_unsuback_, {})) unacknowledged_.erase(id);
}

void MqttConnection::close_on_error(int result) {
  if (result == MOSQ_ERR_SUCCESS) return;
  const bool was_cut_off = client_ && connack_due_ && !settings_.broker.tls;
  close(was_cut_off ? "the broker hung up without an answer; does this port need mqtts://?"
                    : larder::detail::mosquitto_error(result));
}

void MqttConnection::close(const std::string& why) {
  if (state_ == State::closed) return;  // the first cause is the telling one
  state_ = State::closed;
  was_refused_ = settings_.broker.is_refusal(why);
  error_ = settings_.broker.explain(why);
  if (!error_.empty() && error_.back() == '.') error_.pop_back();
}

bool MqttConnection::readable() const {
  pollfd socket{mosquitto_socket(client_.get()), POLLIN, 0};
  return ::poll(&socket, 1, 0) > 0;
}

}  // namespace larder::cli
