// Cuts what TCP delivers into the pieces that lwIP's MQTT client can parse.
//
// The client expects a packet to come in pieces of its own buffer's size. If TCP cuts one elsewhere, version 2.1
// garbles it and 2.2 may close the connection. On a chain of pbufs, as comes after a lost segment, 2.2 may loop for
// ever.
#pragma once

#include <lwip/apps/mqtt_priv.h>
#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

class LwipInput {
 public:
  // In lwIP's context. Puts `hook` in place of the client's callback on its connection, between two packets only.
  void take_over(mqtt_client_t& client, altcp_recv_fn hook) {
    if (client.conn == nullptr || client.conn->recv == nullptr || client.conn->recv == hook || client.msg_idx != 0)
      return;
    parse_ = client.conn->recv;
    altcp_recv(client.conn, hook);
    start_packet();
  }

  // From that hook.
  err_t receive(mqtt_client_t& client, struct altcp_pcb* conn, pbuf* chain, err_t error) {
    if (chain == nullptr || error != ERR_OK) return parse_(&client, conn, chain, error);
    const altcp_recv_fn hook = conn->recv;
    bool is_open = true;
    for (const pbuf* link = chain; link != nullptr; link = link->next) {
      for (size_t i = 0; is_open && i < link->len; ++i) {
        if (!completes_piece(static_cast<const uint8_t*>(link->payload)[i])) continue;
        pass_piece(client, conn);
        is_open = client.conn == conn && conn->recv == hook;  // a new connection may have the old one's address
      }
    }
    pbuf_free(chain);
    return ERR_OK;
  }

 private:
  static constexpr size_t max_header_size = 5;

  void start_packet() {
    size_ = header_size_ = left_ = 0;
    has_header_ = false;
  }

  // The client keeps the fixed header in its buffer, so each piece has the rest of that.
  bool completes_piece(uint8_t byte) {
    bytes_[size_++] = byte;
    if (has_header_) return --left_ == 0 || size_ == MQTT_VAR_HEADER_BUFFER_LEN - (is_first_piece_ ? 0 : header_size_);
    if (++header_size_ == 1) return false;
    left_ |= static_cast<uint32_t>(byte & 0x7F) << (7 * (header_size_ - 2));
    has_header_ = is_first_piece_ = byte < 0x80 || header_size_ == max_header_size;
    return has_header_ && left_ == 0;
  }

  void pass_piece(mqtt_client_t& client, struct altcp_pcb* conn) {
    pbuf piece = {};
    piece.payload = bytes_;
    piece.len = piece.tot_len = static_cast<u16_t>(size_);
    piece.ref = 2;  // so that the client's pbuf_free() frees nothing
    size_ = 0;
    is_first_piece_ = false;
    if (left_ == 0) start_packet();
    parse_(&client, conn, &piece, ERR_OK);
  }

  altcp_recv_fn parse_ = nullptr;
  uint8_t bytes_[MQTT_VAR_HEADER_BUFFER_LEN + 1] = {};  // the client puts a NUL after a topic
  uint32_t size_ = 0;
  uint32_t header_size_ = 0;
  uint32_t left_ = 0;  // of the packet's body
  bool has_header_ = false;
  bool is_first_piece_ = false;
};

}  // namespace detail
}  // namespace larder
