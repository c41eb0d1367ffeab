// Checks and adds the checksums of messages, for programs that have their topics as text.
#pragma once

#include <string>
#include <string_view>

#include "../forward/checksum.hpp"

namespace larder::server {

using larder::detail::Checksum;

// In both, `names` is the topic from the device id on.
inline Checksum check(std::string_view names, std::string_view payload) {
  return larder::detail::check(payload.data(), payload.size(), larder::detail::crc32(0, names.data(), names.size()));
}

// `payload` is a JSON object with a member, or a compact message whose first byte says that it is checked.
inline std::string with_checksum(std::string_view names, std::string payload) {
  const std::size_t size = payload.size();
  payload.resize(size + larder::detail::json_checksum_size);
  ByteSink message(payload.data(), payload.size());
  message.rewind(size);
  larder::detail::add_checksum(message, larder::detail::crc32(0, names.data(), names.size()));
  payload.resize(message.size());
  return payload;
}

}  // namespace larder::server
