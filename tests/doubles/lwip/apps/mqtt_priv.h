// A double of the state of lwIP's MQTT client, and of the TCP calls under it.
#pragma once

#include "mqtt.h"

#define TCP_WRITE_FLAG_COPY 1

// NOLINTBEGIN(readability-identifier-naming): the names are lwIP's
struct pbuf {
  pbuf* next;
  void* payload;
  u16_t tot_len;
  u16_t len;
  u8_t ref;
};

using altcp_recv_fn = err_t (*)(void* arg, struct altcp_pcb* conn, pbuf* chain, err_t error);

struct altcp_pcb {
  altcp_recv_fn recv;
};

struct mqtt_request_t {
  mqtt_request_t* next;  // itself while it is free
  mqtt_request_cb_t cb;
  void* arg;
  u16_t pkt_id;
  u16_t timeout_diff;
};

struct mqtt_ringbuf_t {
  u16_t put;
  u16_t get;
  u8_t buf[MQTT_OUTPUT_RINGBUF_SIZE];
};

struct mqtt_client_s {
  u16_t pkt_id_seq;
  u8_t conn_state;
  altcp_pcb* conn;
  void* connect_arg;
  mqtt_connection_cb_t connect_cb;
  mqtt_request_t* pend_req_queue;
  mqtt_request_t req_list[MQTT_REQ_MAX_IN_FLIGHT];
  void* inpub_arg;
  mqtt_incoming_data_cb_t data_cb;
  mqtt_incoming_publish_cb_t pub_cb;
  u32_t msg_idx;
  mqtt_ringbuf_t output;
};
// NOLINTEND(readability-identifier-naming)

u8_t pbuf_free(pbuf* chain);
void altcp_recv(altcp_pcb* conn, altcp_recv_fn callback);
err_t altcp_write(altcp_pcb* conn, const void* data, u16_t size, u8_t flags);
err_t altcp_output(altcp_pcb* conn);
u16_t altcp_sndbuf(altcp_pcb* conn);
u16_t altcp_sndqueuelen(altcp_pcb* conn);

// What a test does in place of lwIP's main loop, its timers and its network.
namespace doubles {
namespace lwip {

void run(mqtt_client_t& client);
void pass_seconds(mqtt_client_t& client, u16_t seconds);

// For the present connection: whether TCP's bytes are acknowledged, and the largest write that finds memory.
void set_stalled(mqtt_client_t& client, bool is_stalled);
void set_heap(mqtt_client_t& client, u16_t size);
// From now on, bytes come in chains of pbufs of this size, and the client hangs up on any piece but those it can parse.
void set_pbuf_size(mqtt_client_t& client, u16_t size);

}  // namespace lwip
}  // namespace doubles
