// MQTT's packet framing, for stand-ins of brokers and clients.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace larder::testing::mqtt {

// The first byte, without flags.
enum Type : uint8_t {
  connect = 0x10,
  connack = 0x20,
  publish = 0x30,
  puback = 0x40,
  subscribe = 0x80,
  suback = 0x90,
  pingreq = 0xC0,
  pingresp = 0xD0,
  disconnect = 0xE0,
};

inline std::string u8(size_t value) { return {static_cast<char>(value)}; }
inline std::string u16(size_t value) { return u8(value >> 8) + u8(value); }
inline std::string text(const std::string& value) { return u16(value.size()) + value; }

inline std::string header(unsigned first_byte, size_t body_size) {
  std::string bytes = u8(first_byte);
  for (; body_size > 0x7F; body_size >>= 7) bytes += u8(body_size | 0x80);
  return bytes + u8(body_size);
}
inline std::string frame(unsigned first_byte, const std::string& body) {
  return header(first_byte, body.size()) + body;
}

// At QoS 1, or at QoS 0 if `id` is 0.
inline std::string frame_publish(const std::string& topic, const std::string& payload, uint16_t id, bool retain) {
  return frame(publish | (id != 0 ? 2U : 0U) | (retain ? 1U : 0U), text(topic) + (id != 0 ? u16(id) : "") + payload);
}

// A packet is read by taking fields off the front of its body. Past the end they are 0 or empty.
struct Packet {
  uint8_t first_byte;
  std::string body;

  [[nodiscard]] unsigned type() const { return first_byte & 0xF0U; }
  [[nodiscard]] int qos() const { return first_byte >> 1 & 3; }

  std::string take(size_t size) {
    std::string field = body.substr(0, size);
    body.erase(0, size);
    return field;
  }
  uint8_t take_u8() { return static_cast<uint8_t>(take(1)[0]); }
  uint16_t take_u16() {
    const uint8_t high = take_u8();
    return static_cast<uint16_t>(high << 8 | take_u8());
  }
  std::string take_text() { return take(take_u16()); }
};

// Takes the first packet off `stream`, if all of it is there.
inline std::optional<Packet> take_packet(std::string& stream) {
  size_t size = 0;
  for (size_t at = 1; at < stream.size() && at <= 4; ++at) {
    const auto digit = static_cast<uint8_t>(stream[at]);
    size |= size_t{digit & 0x7FU} << (7 * (at - 1));
    if (digit > 0x7F) continue;
    if (stream.size() - at - 1 < size) break;
    Packet packet{static_cast<uint8_t>(stream[0]), stream.substr(at + 1, size)};
    stream.erase(0, at + 1 + size);
    return packet;
  }
  return std::nullopt;
}

}  // namespace larder::testing::mqtt
