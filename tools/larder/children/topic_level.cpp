#include "children/topic_level.hpp"

#include <fmt/core.h>
#include <mosquitto.h>

#include <larder/server/child_name.hpp>

namespace larder::cli {

std::string child_topic_level(std::string_view child) {
  if (child.empty()) return "@none";
  child = child.substr(0, server::max_child_name_bytes);  // another program may have stored any text
  const bool is_mqtt_text = mosquitto_validate_utf8(child.data(), static_cast<int>(child.size())) == MOSQ_ERR_SUCCESS;
  std::string level;
  for (const char c : child) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_special = std::string_view("/+#$%@").find(c) != std::string_view::npos;
    if (is_special || (!is_mqtt_text && (byte < ' ' || byte > '~'))) {
      level += fmt::format("%{:02X}", byte);
    } else {
      level += c;
    }
  }
  return level;
}

}  // namespace larder::cli
