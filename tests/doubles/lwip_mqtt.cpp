// Behaves as lwIP's MQTT client does, over a loopback socket: a small output ring that takes itself for empty when it
// is full, four requests, messages in pieces, a clean session, no DISCONNECT, and the lost callbacks of version 2.1.
#include <lwip/apps/mqtt_priv.h>
#include <lwip/priv/tcpip_priv.h>

#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "conversation.hpp"
#include "loopback_client.hpp"

namespace {

struct Tcp : altcp_pcb {
  doubles::LoopbackClient socket;
  std::string unsent;
  std::string unread;
  bool is_stalled = false;
  size_t heap = SIZE_MAX;
  size_t pbuf_size = 0;  // 0 for no chains
};

Tcp& tcp(altcp_pcb* conn) { return *static_cast<Tcp*>(conn); }

namespace mqtt = doubles::mqtt;

enum State : u8_t { closed, opening, connected };

size_t ring_used(const mqtt_ringbuf_t& ring) {
  return (size_t{ring.put} + MQTT_OUTPUT_RINGBUF_SIZE - ring.get) % MQTT_OUTPUT_RINGBUF_SIZE;
}

bool put_in_ring(mqtt_ringbuf_t& ring, const std::string& packet) {
  if (packet.size() > MQTT_OUTPUT_RINGBUF_SIZE - ring_used(ring)) return false;
  for (const char byte : packet) {
    ring.buf[ring.put] = static_cast<u8_t>(byte);
    ring.put = static_cast<u16_t>((ring.put + 1) % MQTT_OUTPUT_RINGBUF_SIZE);
  }
  return true;
}

// It stops wherever TCP is full, even in mid-packet.
void drain_ring(mqtt_client_t& client) {
  mqtt_ringbuf_t& ring = client.output;
  while (ring.get != ring.put && altcp_write(client.conn, &ring.buf[ring.get], 1, TCP_WRITE_FLAG_COPY) == ERR_OK)
    ring.get = static_cast<u16_t>((ring.get + 1) % MQTT_OUTPUT_RINGBUF_SIZE);
  altcp_output(client.conn);
}

u16_t next_id(mqtt_client_t& client) { return ++client.pkt_id_seq != 0 ? client.pkt_id_seq : ++client.pkt_id_seq; }

err_t send_request(mqtt_client_t& client, const std::string& packet, u16_t id, mqtt_request_cb_t callback, void* arg) {
  if (client.conn_state == closed) return ERR_CONN;
  for (mqtt_request_t& request : client.req_list) {
    if (request.next != &request) continue;
    if (!put_in_ring(client.output, packet)) break;
    int left_s = MQTT_REQ_TIMEOUT;
    mqtt_request_t** end = &client.pend_req_queue;
    for (; *end != nullptr; end = &(*end)->next) left_s -= (*end)->timeout_diff;
    if (left_s < 0) throw std::logic_error("lwIP asserts that its requests' time-outs add up to one at most");
    *end = &(request = {nullptr, callback, arg, id, static_cast<u16_t>(left_s)});
    drain_ring(client);
    return ERR_OK;
  }
  return ERR_MEM;
}

bool end_request(mqtt_client_t& client, u16_t id, err_t result) {
  mqtt_request_t** at = &client.pend_req_queue;
  while (*at != nullptr && (*at)->pkt_id != id) at = &(*at)->next;
  if (*at == nullptr) return false;
  mqtt_request_t& request = **at;
  *at = request.next;
  if (*at != nullptr) (*at)->timeout_diff = static_cast<u16_t>((*at)->timeout_diff + request.timeout_diff);
  if (request.cb != nullptr) request.cb(request.arg, result);
  request.next = &request;
  return true;
}

void report(mqtt_client_t& client, mqtt_connection_status_t status) {
  if (client.connect_cb != nullptr) client.connect_cb(&client, client.connect_arg, status);
}

void lose_connection(mqtt_client_t& client) {
  mqtt_disconnect(&client);
  report(client, MQTT_CONNECT_DISCONNECTED);
}

// The topic is gone before the payload comes, as when a TCP segment ends between them.
bool hand_over(mqtt_client_t& client, mqtt::Packet& packet) {
  const size_t piece = MQTT_VAR_HEADER_BUFFER_LEN - mqtt::header(0, packet.body.size()).size();
  std::string topic = packet.take_text();
  if (2 + topic.size() + (packet.qos() != 0 ? 2 : 1) > piece) return false;
  const u16_t id = packet.qos() != 0 ? packet.take_u16() : 0;
  if (client.pub_cb != nullptr) client.pub_cb(client.inpub_arg, topic.c_str(), static_cast<u32_t>(packet.body.size()));
  topic.assign(topic.size(), '?');
  do {
    const std::string data = packet.take(piece);
    if (client.data_cb == nullptr) continue;
    client.data_cb(client.inpub_arg, reinterpret_cast<const u8_t*>(data.data()), static_cast<u16_t>(data.size()),
                   packet.body.empty() ? MQTT_DATA_FLAG_LAST : 0);
  } while (!packet.body.empty());
  if (id != 0 && put_in_ring(client.output, mqtt::frame(mqtt::puback, mqtt::u16(id)))) drain_ring(client);
  return true;
}

// False if the connection has to end.
bool take(mqtt_client_t& client, mqtt::Packet& packet) {
  if (packet.type() == mqtt::publish) return hand_over(client, packet);
  if (packet.type() == mqtt::puback || packet.type() == mqtt::suback) end_request(client, packet.take_u16(), ERR_OK);
  if (packet.type() != mqtt::connack) return true;
  if ((packet.take_u16() & 0xFF) != 0) return false;
  client.conn_state = connected;
  report(client, MQTT_CONNECT_ACCEPTED);
  return true;
}

// A piece must end its packet or fill the client's buffer, and so must all before it.
bool is_parsable(std::string unread, const pbuf& piece) {
  const size_t size = unread.size();
  if (piece.next != nullptr) return false;
  if (mqtt::take_packet(unread)) return unread.empty();
  const size_t header_size = size > 1 && (unread[1] & 0x80) != 0 ? 3 : 2;
  return size > header_size && (size - header_size) % (MQTT_VAR_HEADER_BUFFER_LEN - header_size) == 0;
}

err_t parse(void* arg, altcp_pcb* conn, pbuf* chain, err_t /*error*/) {
  mqtt_client_t& client = *static_cast<mqtt_client_t*>(arg);
  std::string& unread = tcp(conn).unread;
  bool is_sound = chain != nullptr;
  if (is_sound) {
    unread.append(static_cast<const char*>(chain->payload), chain->len);
    is_sound = tcp(conn).pbuf_size == 0 || is_parsable(unread, *chain);
    pbuf_free(chain);
  }
  for (std::optional<mqtt::Packet> packet; is_sound && (packet = mqtt::take_packet(unread));)
    is_sound = take(client, *packet);
  client.msg_idx = static_cast<u32_t>(unread.size());
  if (!is_sound) lose_connection(client);
  return ERR_OK;
}

}  // namespace

u8_t pbuf_free(pbuf* chain) { return --chain->ref == 0 ? 1 : 0; }
void altcp_recv(altcp_pcb* conn, altcp_recv_fn callback) { conn->recv = callback; }

err_t altcp_write(altcp_pcb* conn, const void* data, u16_t size, u8_t /*flags*/) {
  if (size > altcp_sndbuf(conn) || size > tcp(conn).heap) return ERR_MEM;
  tcp(conn).unsent.append(static_cast<const char*>(data), size);
  return ERR_OK;
}

err_t altcp_output(altcp_pcb* conn) {
  if (!tcp(conn).is_stalled && !tcp(conn).unsent.empty())
    tcp(conn).unsent.erase(
        0, tcp(conn).socket.write(reinterpret_cast<const uint8_t*>(tcp(conn).unsent.data()), tcp(conn).unsent.size()));
  return ERR_OK;
}

u16_t altcp_sndbuf(altcp_pcb* conn) { return static_cast<u16_t>(size_t{TCP_SND_BUF} - tcp(conn).unsent.size()); }
u16_t altcp_sndqueuelen(altcp_pcb* conn) { return tcp(conn).unsent.empty() ? 0 : 1; }

err_t tcpip_api_call(err_t (*function)(tcpip_api_call_data* call), tcpip_api_call_data* call) {
  static std::mutex core;
  const std::lock_guard lock(core);
  return function(call);
}

err_t mqtt_client_connect(mqtt_client_t* client, const ip_addr_t* /*address*/, u16_t port,
                          mqtt_connection_cb_t callback, void* arg, const mqtt_connect_client_info_t* info) {
  using doubles::text_or_empty;
  if (client->conn_state != closed) return ERR_ISCONN;
  *client = {};
  client->connect_cb = callback;
  client->connect_arg = arg;
  for (mqtt_request_t& request : client->req_list) request.next = &request;
  for (const char* text : {info->client_user, info->client_pass}) {
    if (text != nullptr && *text == 0) throw std::logic_error("lwIP asserts that a user or password is not empty");
  }
  const doubles::Hello hello{info->client_id,
                             text_or_empty(info->client_user),
                             text_or_empty(info->client_pass),
                             text_or_empty(info->will_topic),
                             text_or_empty(info->will_msg),
                             info->will_qos,
                             info->will_retain != 0,
                             true,
                             info->keep_alive};
  if (!put_in_ring(client->output, hello.frame())) return ERR_MEM;
  client->conn = new Tcp();
  client->conn->recv = &parse;
  tcp(client->conn).socket.connect("", port);
  client->conn_state = opening;
  return ERR_OK;
}

void mqtt_disconnect(mqtt_client_t* client) {
  delete static_cast<Tcp*>(std::exchange(client->conn, nullptr));
  client->conn_state = closed;
  while (mqtt_request_t* const request = client->pend_req_queue)
    client->pend_req_queue = std::exchange(request->next, request);
}

u8_t mqtt_client_is_connected(mqtt_client_t* client) { return client->conn_state == connected ? 1 : 0; }

void mqtt_set_inpub_callback(mqtt_client_t* client, mqtt_incoming_publish_cb_t on_topic,
                             mqtt_incoming_data_cb_t on_data, void* arg) {
  client->pub_cb = on_topic;
  client->data_cb = on_data;
  client->inpub_arg = arg;
}

err_t mqtt_subscribe(mqtt_client_t* client, const char* filter, u8_t qos, mqtt_request_cb_t callback, void* arg) {
  const u16_t id = next_id(*client);
  return send_request(*client, doubles::frame_subscribe(filter, qos, id), id, callback, arg);
}

err_t mqtt_publish(mqtt_client_t* client, const char* topic, const void* payload, u16_t size, u8_t qos, u8_t retain,
                   mqtt_request_cb_t callback, void* arg) {
  const u16_t id = qos != 0 ? next_id(*client) : 0;
  const std::string text(static_cast<const char*>(payload), size);
  return send_request(*client, mqtt::frame_publish(topic, text, id, retain != 0), id, callback, arg);
}

void doubles::lwip::run(mqtt_client_t& client) {
  if (client.conn == nullptr) return;
  Tcp& conn = tcp(client.conn);
  altcp_output(&conn);
  drain_ring(client);
  while (conn.unsent.empty() && end_request(client, 0, ERR_OK)) {
  }
  std::string bytes;
  for (int byte = 0; bytes.size() < TCP_SND_BUF && (byte = conn.socket.read()) >= 0;) bytes += static_cast<char>(byte);
  if (bytes.empty() && conn.socket.connected() != 0) return;
  if (bytes.empty()) return static_cast<void>(conn.recv(&client, &conn, nullptr, ERR_OK));
  const size_t most = conn.pbuf_size != 0 ? conn.pbuf_size : bytes.size();
  std::vector<pbuf> chain((bytes.size() + most - 1) / most);
  for (size_t i = 0; i < chain.size(); ++i) {
    const size_t left = bytes.size() - i * most;
    chain[i] = {left > most ? &chain[i + 1] : nullptr, &bytes[i * most], static_cast<u16_t>(left),
                static_cast<u16_t>(std::min(left, most)), 1};
  }
  conn.recv(&client, &conn, chain.data(), ERR_OK);
  if (chain[0].ref != 0) throw std::logic_error("a pbuf is not freed once");
}

void doubles::lwip::pass_seconds(mqtt_client_t& client, u16_t seconds) {
  while (mqtt_request_t* const first = client.pend_req_queue) {
    const u16_t passed = std::min(seconds, first->timeout_diff);
    seconds = static_cast<u16_t>(seconds - passed);
    first->timeout_diff = static_cast<u16_t>(first->timeout_diff - passed);
    if (first->timeout_diff != 0) return;
    end_request(client, first->pkt_id, ERR_TIMEOUT);
  }
}

void doubles::lwip::set_stalled(mqtt_client_t& client, bool is_stalled) { tcp(client.conn).is_stalled = is_stalled; }
void doubles::lwip::set_heap(mqtt_client_t& client, u16_t size) { tcp(client.conn).heap = size; }
void doubles::lwip::set_pbuf_size(mqtt_client_t& client, u16_t size) { tcp(client.conn).pbuf_size = size; }
