// What every message from a device has in common: a size limit, an object, and a token to echo.
#pragma once

#include <stdexcept>

#include "json_scalars.hpp"

namespace larder::server {

inline constexpr std::size_t max_message_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_token_bytes = 256;

// A message that gets no reply. The text says why, and quotes nothing from the message.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline void require_within_size_limit(std::string_view message) {
  if (message.size() > max_message_bytes) {
    throw Malformed("it is over the limit of " + std::to_string(max_message_bytes) + " bytes");
  }
}

template <typename... Names>
auto envelope_fields(std::string_view message, Names... names) {
  require_within_size_limit(message);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (message.substr(0, byte_order_mark.size()) == byte_order_mark) message.remove_prefix(byte_order_mark.size());
  const auto fields = fields_in(message, names...);
  if (!fields) throw Malformed("it is not a JSON object");
  return *fields;
}

// The token as JSON, quotes and all: a device that compares bytes must get back those that it sent.
inline std::string token_json(std::string_view slice) {
  if (slice.size() > max_token_bytes + 2 || !string_in(slice)) {
    throw Malformed("token must be a string of at most " + std::to_string(max_token_bytes) + " bytes");
  }
  return std::string(slice);
}

}  // namespace detail
}  // namespace larder::server
