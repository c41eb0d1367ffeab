// The checksum that ends each message of Larder's protocol.
//
// TCP and TLS do not cover a modem's serial line, or a client that splices two packets. So a message is checked from
// end to end. The CRC starts with the topic's levels from the device id on, which a bridge leaves as they are.
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"
#include "../detail/crc32.hpp"
#include "../detail/varint.hpp"
#include "../json/writer.hpp"
#include "compact_format.hpp"

namespace larder {
namespace detail {

// What a checksum adds to a message: a last member in JSON, and four bytes on the compact wire.
constexpr size_t json_checksum_size = 17;
constexpr size_t compact_checksum_size = 4;

enum class Checksum : uint8_t { absent, sound, damaged };

inline uint32_t crc_of_text(uint32_t crc, const char* text) { return crc32(crc, text, strlen(text)); }

// `names` is the CRC of the topic's levels, such as "orchard-17/up/data/main". The checksum takes the place of a JSON
// object's last brace.
inline void write_checksum(JsonWriter& end, uint32_t names, const char* message, size_t size) {
  const uint32_t crc = crc32(names, message, size);
  if (compact::is_checked(message)) return put_fixed(end, crc, compact_checksum_size);
  end.raw(",\"crc\":\"").hex(crc).raw("\"}");
}

// For a whole message of either wire.
inline void add_checksum(ByteSink& message, uint32_t names) {
  if (!message.fits()) return;
  JsonWriter end(message);
  if (*message.data() == '{') {
    end.rewind(end.size() - 1);
  } else {
    *message.data() = static_cast<char>(compact::checked);
  }
  write_checksum(end, names, end.data(), end.size());
  message.rewind(end.size());
}

// In JSON, a message counts as having a checksum even if one byte of that member is not of its form. Otherwise a change
// to the key would let a second change pass.
inline Checksum check(const void* payload, size_t size, uint32_t names) {
  const char* const message = static_cast<const char*>(payload);
  const bool is_compact = size != 0 && compact::is_checked(message);
  const size_t end_size = is_compact ? compact_checksum_size : json_checksum_size + 1;
  if (size <= end_size) return is_compact ? Checksum::damaged : Checksum::absent;
  char expected[json_checksum_size + 1];
  JsonWriter end(expected, sizeof expected);
  const char* const found = message + size - end_size;
  write_checksum(end, names, message, size - end_size);
  if (memcmp(found, expected, end_size) == 0) return Checksum::sound;
  size_t odd_bytes = 0;
  for (size_t i = 0; i < end_size && !is_compact; ++i) {
    const bool is_digit = (found[i] >= '0' && found[i] <= '9') || (found[i] >= 'a' && found[i] <= 'f');
    if (i >= 8 && i < 16 ? !is_digit : found[i] != expected[i]) ++odd_bytes;
  }
  return odd_bytes <= 1 ? Checksum::damaged : Checksum::absent;
}

}  // namespace detail
}  // namespace larder
