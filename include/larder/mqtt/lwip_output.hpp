// Writes Larder's packets to the connection of lwIP's MQTT client, and has the client report their PUBACKs.
//
// mqtt_publish() takes only what fits the client's output ring. By default that is 256 bytes, which is too little for
// one reading with its topic. It also holds one of four requests for each message, even at QoS 0. So these packets go
// straight to TCP, whole, and only while the ring is empty, so that they never land inside one of the client's own.
// Call everything here in lwIP's context.
#pragma once

#include <lwip/apps/mqtt_priv.h>
#include <string.h>

#include "adapter.hpp"

namespace larder {
namespace detail {

inline size_t lwip_ring_used(const mqtt_client_t& client) {
  const size_t put = client.output.put;
  const size_t get = client.output.get;
  return put >= get ? put - get : put + MQTT_OUTPUT_RINGBUF_SIZE - get;
}

constexpr size_t mqtt_packet_size(size_t body_size) {
  return body_size + (body_size < 0x80 ? 2 : body_size < 0x4000 ? 3 : 4);
}

// lwIP accepts a packet that fills the ring exactly, and then takes the ring for empty.
inline bool lwip_ring_takes(size_t used, size_t body_size) {
  return used + mqtt_packet_size(body_size) < MQTT_OUTPUT_RINGBUF_SIZE;
}

// Holds packets for as long as TCP has no room for them.
template <size_t Capacity>
class LwipOutbox {
 public:
  // `id` is 0 for QoS 0.
  bool publish(mqtt_client_t& client, const Message& message, uint16_t id) {
    flush(client);
    const size_t topic_size = strlen(message.topic);
    size_t body_size = 2 + topic_size + (id != 0 ? 2 : 0) + message.size;
    if (message.size > Capacity || mqtt_packet_size(body_size) > Capacity - size_) return false;
    put(0x30U | (id != 0 ? 2U : 0U) | (message.retain ? 1U : 0U));
    for (; body_size >= 0x80; body_size >>= 7) put(body_size | 0x80);
    put(body_size);
    put16(topic_size);
    put(message.topic, topic_size);
    if (id != 0) put16(id);
    put(message.payload, message.size);
    flush(client);
    return true;
  }

  // lwIP itself closes a connection without DISCONNECT, and the broker then publishes the will.
  void say_goodbye(mqtt_client_t& client) {
    flush(client);
    if (size_ != 0) return;
    put16(0xE000);
    flush(client);
  }

  // If TCP refuses the packets with nothing queued, waiting would free no memory, so they are dropped. The node takes
  // that for a path that loses large messages, and sends smaller ones.
  void flush(mqtt_client_t& client) {
    if (size_ == 0 || lwip_ring_used(client) != 0) return;
    const bool is_written = size_ <= altcp_sndbuf(client.conn) &&
                            altcp_write(client.conn, bytes_, static_cast<u16_t>(size_), TCP_WRITE_FLAG_COPY) == ERR_OK;
    if (!is_written && altcp_sndqueuelen(client.conn) != 0) return;
    if (is_written) altcp_output(client.conn);
    clear();
  }

  void clear() { size_ = 0; }

 private:
  void put(size_t byte) { bytes_[size_++] = static_cast<uint8_t>(byte); }
  void put16(size_t value) {
    put(value >> 8);
    put(value);
  }
  void put(const char* bytes, size_t size) {
    if (size != 0) memcpy(bytes_ + size_, bytes, size);
    size_ += size;
  }

  uint8_t bytes_[Capacity] = {};
  size_t size_ = 0;
};

// One message at QoS 1. It joins the client's queue of requests, and takes none of the application's four.
class LwipRequest {
 public:
  // lwIP points a request at itself once it is answered, has timed out, or has lost its connection.
  bool is_free() const { return acknowledged_ == 0 && (tag_ == 0 || request_.next == &request_); }

  static uint16_t next_id(mqtt_client_t& client) {
    if (++client.pkt_id_seq == 0) ++client.pkt_id_seq;
    return client.pkt_id_seq;
  }

  // In the queue, each request's time-out counts from that of the one before.
  void await(mqtt_client_t& client, uint16_t id, uint32_t tag) {
    tag_ = tag;
    request_.next = nullptr;
    request_.cb = &on_end;
    request_.arg = this;
    request_.pkt_id = id;
    request_.timeout_diff = MQTT_REQ_TIMEOUT;
    mqtt_request_t** end = &client.pend_req_queue;
    for (; *end != nullptr; end = &(*end)->next)
      request_.timeout_diff = static_cast<u16_t>(request_.timeout_diff - (*end)->timeout_diff);
    *end = &request_;
  }

  // The tag, once, if the PUBACK has come. Otherwise 0.
  uint32_t take_puback() {
    const uint32_t tag = acknowledged_;
    acknowledged_ = 0;
    return tag;
  }

 private:
  static void on_end(void* self, err_t result) {
    LwipRequest& request = *static_cast<LwipRequest*>(self);
    if (result == ERR_OK) request.acknowledged_ = request.tag_;
  }

  mqtt_request_t request_ = {};
  uint32_t tag_ = 0;
  uint32_t acknowledged_ = 0;
};

}  // namespace detail
}  // namespace larder
