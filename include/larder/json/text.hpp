// Writes text that a sensor gave as a JSON string. It may be cut off, or be no UTF-8 at all.
#pragma once

#include "utf8.hpp"
#include "writer.hpp"

namespace larder {
namespace detail {

// The text ends at a zero, or after `size` bytes.
inline void write_text(JsonWriter& json, const uint8_t* text, size_t size) {
  json.put('"');
  for (size_t at = 0;; ++at) {
    const size_t start = at;
    for (size_t length = 1; length != 0 && at < size; at += length) {
      const uint8_t byte = text[at];
      length = byte >= 0x80 ? utf8_length(text + at, size - at) : JsonWriter::needs_escape(byte) ? 0 : 1;
    }
    json.raw(reinterpret_cast<const char*>(text + start), at - start);
    if (at == size || text[at] == 0) break;
    text[at] < 0x80 ? json.escaped(static_cast<char>(text[at])) : json.raw("\xEF\xBF\xBD");
  }
  json.put('"');
}

}  // namespace detail
}  // namespace larder
