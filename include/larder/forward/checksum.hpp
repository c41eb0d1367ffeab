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

// For a message that is not empty.
inline bool has_sound_checksum(const char* message, size_t size, uint32_t names) {
  const size_t end_size = compact::is_checked(message) ? compact_checksum_size : json_checksum_size + 1;
  if (size <= end_size) return false;
  char expected[json_checksum_size + 1];
  JsonWriter end(expected, sizeof expected);
  write_checksum(end, names, message, size - end_size);
  return memcmp(message + size - end_size, expected, end_size) == 0;
}

inline bool is_hex_digit(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); }

// Whether a message ends with the first `left` bytes of a JSON checksum, but for `edits` bytes that were replaced,
// lost or gained.
inline bool ends_nearly_in_checksum(const char* message, size_t size, size_t left, size_t edits) {
  const char* const form = ",\"crc\":\"########\"}";
  for (; left != 0 && size != 0; --left, --size) {
    if (form[left - 1] == '#' ? is_hex_digit(message[size - 1]) : message[size - 1] == form[left - 1]) continue;
    if (message[size - 1] == '}' || message[size - 1] == ']') return false;  // a user's own "crc", further in
    return edits != 0 && (ends_nearly_in_checksum(message, size - 1, left - 1, edits - 1) ||
                          ends_nearly_in_checksum(message, size, left - 1, edits - 1) ||
                          ends_nearly_in_checksum(message, size - 1, left, edits - 1));
  }
  return left == 0;
}

// Whether it ends with one that has lost or gained a longer run of bytes, in its key or in its value.
inline bool ends_in_cut_checksum(const char* message, size_t size) {
  const char* const end = message + size;
  const char* quotes[4];  // the last first
  size_t found = 0;
  for (const char* at = end; found < 4 && at != message && end - at < 24;) {
    if (*--at == '"') quotes[found++] = at;
  }
  if (found < 4 || quotes[0] != end - 2) return false;
  size_t digits = 0;
  for (const char* at = quotes[1] + 1; is_hex_digit(*at); ++at) ++digits;
  size_t strange = 0;
  for (const char* at = quotes[3] + 1; at != quotes[2]; ++at) strange += *at != 'c' && *at != 'r' ? 1U : 0U;
  return (strange == 0 && quotes[2] - quotes[3] == 4) || (strange <= 1 && digits == 8);
}

// A damaged checksum counts as one. Otherwise, damage to it would let a second change pass.
inline Checksum check(const void* payload, size_t size, uint32_t names) {
  const char* const message = static_cast<const char*>(payload);
  if (size == 0) return Checksum::absent;
  if (!compact::is_checked(message) && !ends_nearly_in_checksum(message, size, json_checksum_size + 1, 2) &&
      !ends_in_cut_checksum(message, size))
    return Checksum::absent;
  return has_sound_checksum(message, size, names) ? Checksum::sound : Checksum::damaged;
}

}  // namespace detail
}  // namespace larder
