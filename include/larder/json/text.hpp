// Writes text that a sensor gave as a JSON string. It may be cut off, or be no UTF-8 at all.
#pragma once

#include "utf8.hpp"
#include "writer.hpp"

namespace larder {
namespace detail {

// The text ends at a zero, or after `size` bytes.
inline void write_text(JsonWriter& json, const uint8_t* text, size_t size) {
  json.put('"');
  for (size_t at = 0; at < size && text[at] != 0;) {
    const size_t length = text[at] < 0x80 ? 0 : utf8_length(text + at, size - at);
    if (length != 0) {
      json.raw(reinterpret_cast<const char*>(text + at), length);
    } else if (text[at] < 0x80) {
      json.escaped(static_cast<char>(text[at]));
    } else {
      json.raw("\xEF\xBF\xBD");
    }
    at += length != 0 ? length : 1;
  }
  json.put('"');
}

}  // namespace detail
}  // namespace larder
