// Makes bytes from the network fit for a log or a text column.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace larder::server::detail {

// Printable ASCII, with every other byte as \xNN.
inline std::string escaped(std::string_view bytes) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      text += c;
    } else {
      text += {'\\', 'x', hex[byte / 16U], hex[byte % 16U]};
    }
  }
  return text;
}

inline std::string excerpt(std::string_view bytes) {
  constexpr std::size_t shown = 200;
  return escaped(bytes.substr(0, shown)) + (bytes.size() > shown ? "..." : "");
}

// The bytes themselves if they are UTF-8 without NUL, and otherwise escaped.
inline std::string storable_text(std::string_view bytes) {
  try {
    static_cast<void>(nlohmann::json(bytes).dump());  // throws for invalid UTF-8
  } catch (const nlohmann::json::type_error&) {
    return escaped(bytes);
  }
  return bytes.find('\0') == std::string_view::npos ? std::string(bytes) : escaped(bytes);
}

}  // namespace larder::server::detail
