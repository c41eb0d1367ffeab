// The adapter for libmosquitto 2, for a node with run_connection. No call waits. C++17; link libmosquitto and threads.
#pragma once

#include <poll.h>

#include <functional>
#include <map>

#include "adapter.hpp"
#include "mosquitto_dial.hpp"

namespace larder {

struct MosquittoOptions {
  std::string host = "localhost";
  int port = 1883;
  bool mqtt5 = false;  // adds expiry and the broker's size limit; otherwise MQTT 3.1.1, which every broker speaks

  // Sets TLS, a password or any other option on each connection's new handle, and returns a MOSQ_ERR_ code.
  // The handle's user data and callbacks are the adapter's.
  std::function<int(mosquitto*)> configure;

  // The adapter calls this with each message that is not for Larder.
  std::function<void(const mosquitto_message&)> on_other_message;
};

class MosquittoAdapter {
 public:
  static constexpr bool shows_puback = true;

  // publish() refuses a message if more than this would wait for the socket, or for a PUBACK.
  static constexpr size_t max_unwritten_bytes = size_t{256} << 10;
  static constexpr size_t max_unacknowledged = 16;

  explicit MosquittoAdapter(MosquittoOptions options) : options_(std::move(options)) {
    [[maybe_unused]] static const int initialised = mosquitto_lib_init();
  }
  MosquittoAdapter(const MosquittoAdapter&) = delete;
  MosquittoAdapter& operator=(const MosquittoAdapter&) = delete;
  ~MosquittoAdapter() { disconnect(); }

  // Each connection has a new handle, since libmosquitto would send an old one's unacknowledged messages again.
  void connect(const Session& session) {
    disconnect();
    error_.clear();
    state_ = LinkState::connecting;
    // An attempt that is still under way is taken up again. A second could be evicted by it, as they share a client id.
    if (dial_.is_started()) return;
    detail::MosquittoHandle handle(mosquitto_new(session.client_id, false, this));
    if (!check(handle ? prepare(handle.get(), session) : MOSQ_ERR_ERRNO)) return;
    dial_.start(std::move(handle),
                {options_.host, options_.port, session.keep_alive_s, options_.mqtt5 ? session.expiry_s : 0});
  }

  void disconnect() {
    if (state_ == LinkState::connecting) error_ = "the broker did not answer in time";
    state_ = LinkState::down;
    handle_.reset();
    tags_.clear();
  }

  LinkState poll(Inbox& inbox) {
    if (dial_.is_done()) take_over(dial_.take());
    inbox_ = &inbox;
    for (int turn = 0; turn < max_turns && handle_ && state_ != LinkState::down; ++turn) {
      if (!check(mosquitto_loop(handle_.get(), 0, 1)) || !is_readable()) break;
    }
    inbox_ = nullptr;
    if (state_ == LinkState::down) disconnect();
    return state_;
  }

  bool subscribe(const char* filter) {
    return admit(std::char_traits<char>::length(filter)) &&
           check(mosquitto_subscribe(handle_.get(), nullptr, filter, 1));
  }

  bool publish(const Message& message) {
    if ((message.tag != 0 && tags_.size() >= max_unacknowledged) || !admit(message.size)) return false;
    mosquitto_property* properties = nullptr;
    if (options_.mqtt5 && message.expiry_s != 0) {
      mosquitto_property_add_int32(&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, message.expiry_s);
    }
    int id = 0;
    const int result = mosquitto_publish_v5(handle_.get(), &id, message.topic, static_cast<int>(message.size),
                                            message.payload, message.tag != 0 ? 1 : 0, message.retain, properties);
    // Too large for this broker is no fault of the connection: the node will try a smaller batch.
    const bool taken = result != MOSQ_ERR_OVERSIZE_PACKET && check(result);
    mosquitto_property_free_all(&properties);
    if (taken && message.tag != 0) tags_[id] = message.tag;
    return taken;
  }

  // Returns the broker's limit on a packet, which it can state only under MQTT 5.
  AdapterLimits limits() const { return AdapterLimits{max_packet_size_, 0}; }

  LinkState state() const { return state_; }

  // Returns why the last attempt or connection ended, or what the broker refused on this one. It is empty if all is
  // well.
  const std::string& error() const { return error_; }

  // Returns the socket to wait on with ::poll(). The descriptor is -1 until TCP is up, and ::poll() skips that. Wait no
  // longer than the node's quiet_ms(), one second for the keep-alive, or a few milliseconds while connecting.
  pollfd wakeup() const {
    if (!handle_) return pollfd{-1, 0, 0};
    const bool is_behind = mosquitto_want_write(handle_.get());
    return pollfd{mosquitto_socket(handle_.get()), static_cast<short>(is_behind ? POLLIN | POLLOUT : POLLIN), 0};
  }

  // Returns the client, for your own publishing and subscribing until the next poll, or null if it is not connected.
  mosquitto* handle() const { return state_ == LinkState::up ? handle_.get() : nullptr; }

 private:
  static constexpr int max_turns = 64;  // each reads about one packet
  static constexpr int first_refusal_code = 0x80;

  static MosquittoAdapter& self(void* user_data) { return *static_cast<MosquittoAdapter*>(user_data); }

  int prepare(mosquitto* handle, const Session& session) const {
    mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION, options_.mqtt5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
    mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1);
    if (session.will_topic != nullptr) {
      const auto size = static_cast<int>(std::char_traits<char>::length(session.will_payload));
      const int result =
          mosquitto_will_set(handle, session.will_topic, size, session.will_payload, 0, session.retain_will);
      if (result != MOSQ_ERR_SUCCESS) return result;
    }
    return options_.configure ? options_.configure(handle) : MOSQ_ERR_SUCCESS;
  }

  // Callbacks are set only now, so that an attempt which outlives the adapter cannot call into it.
  void take_over(detail::MosquittoDial::Outcome outcome) {
    if (state_ != LinkState::connecting) return;
    if (!outcome.handle) return end(outcome.error);
    handle_ = std::move(outcome.handle);
    mosquitto_connect_v5_callback_set(handle_.get(),
                                      [](mosquitto*, void* user, int code, int, const mosquitto_property* properties) {
                                        self(user).on_connack(code, properties);
                                      });
    mosquitto_subscribe_callback_set(handle_.get(), [](mosquitto*, void* user, int, int count, const int* granted) {
      if (count > 0 && *granted >= first_refusal_code) self(user).error_ = "the broker refused the subscription";
    });
    mosquitto_message_callback_set(handle_.get(), [](mosquitto*, void* user, const mosquitto_message* message) {
      self(user).on_message(*message);
    });
    mosquitto_publish_v5_callback_set(
        handle_.get(),
        [](mosquitto*, void* user, int id, int code, const mosquitto_property*) { self(user).on_published(id, code); });
  }

  void on_connack(int code, const mosquitto_property* properties) {
    if (code == 0) {
      max_packet_size_ = 0;
      mosquitto_property_read_int32(properties, MQTT_PROP_MAXIMUM_PACKET_SIZE, &max_packet_size_, false);
      state_ = LinkState::up;
    } else if (code >= first_refusal_code) {
      end(std::string("Connection Refused: ") + mosquitto_reason_string(code));
    } else {
      end(mosquitto_connack_string(code));
    }
  }

  void on_message(const mosquitto_message& message) {
    const bool taken = inbox_->on_message(message.topic, message.payload, static_cast<size_t>(message.payloadlen));
    if (!taken && options_.on_other_message) options_.on_other_message(message);
  }

  // Also called when a message at QoS 0 has been written, and that has no tag.
  void on_published(int id, int code) {
    const auto entry = tags_.extract(id);
    if (entry && code < first_refusal_code && inbox_ != nullptr) inbox_->on_puback(entry.mapped());
  }

  bool admit(size_t size) {
    if (state_ != LinkState::up) return false;
    if (!mosquitto_want_write(handle_.get())) unwritten_ = 0;
    if (unwritten_ != 0 && unwritten_ + size > max_unwritten_bytes) return false;
    unwritten_ += size + 1;  // an empty message counts too
    return true;
  }

  bool is_readable() const {
    pollfd socket{mosquitto_socket(handle_.get()), POLLIN, 0};
    return ::poll(&socket, 1, 0) > 0;
  }

  bool check(int result) {
    if (result != MOSQ_ERR_SUCCESS) end(detail::mosquitto_error(result));
    return result == MOSQ_ERR_SUCCESS;
  }

  // The handle may be in mid-call, so poll() frees it.
  void end(std::string why) {
    if (state_ == LinkState::down) return;  // the first cause is the telling one
    state_ = LinkState::down;
    error_ = std::move(why);
    if (!error_.empty() && error_.back() == '.') error_.pop_back();
  }

  MosquittoOptions options_;
  LinkState state_ = LinkState::down;
  std::string error_;
  std::map<int, uint32_t> tags_;  // by packet id
  size_t unwritten_ = 0;          // handed over since the client last had nothing to write
  uint32_t max_packet_size_ = 0;
  Inbox* inbox_ = nullptr;
  detail::MosquittoDial dial_;
  detail::MosquittoHandle handle_;
};

}  // namespace larder
