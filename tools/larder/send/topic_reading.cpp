#include "send/topic_reading.hpp"

#include <fmt/core.h>

#include <larder/json/scanner.hpp>
#include <larder/server/json_path.hpp>
#include <nlohmann/json.hpp>

#include "send/json_rewrite.hpp"

namespace larder::cli {
namespace {

constexpr std::string_view json_space = " \t\r\n";

std::string_view without_margins(std::string_view text) {
  if (text.substr(0, 3) == "\xEF\xBB\xBF") text.remove_prefix(3);
  text = text.substr(0, text.find_last_not_of(json_space) + 1);
  return text.substr(std::min(text.find_first_not_of(json_space), text.size()));
}

// Bytes that are not UTF-8 stay as they are, and so are not sound.
std::string as_json_string(std::string_view text) try {
  return nlohmann::json(text).dump();
} catch (const nlohmann::json::type_error&) {
  return fmt::format("\"{}\"", text);
}

}  // namespace

std::string reading_of_message(const std::string& topic, std::string_view payload) {
  const std::string front = fmt::format(R"({{"{}":{})", topic_key, as_json_string(topic));
  const std::string_view given = without_margins(payload);
  const std::string json = with_null_for_nan(given);
  if (given.substr(0, 1) == "{") {
    if (!is_json_object(json.data(), json.size())) return std::string(given);
    if (without_margins(given.substr(1)) == "}") return front + '}';
    if (server::detail::value_at_path(json, topic_key).empty()) return fmt::format("{},{}", front, given.substr(1));
  }
  return fmt::format(R"({},"value":{}}})", front,
                     nlohmann::json::accept(json) ? std::string(given) : as_json_string(payload));
}

}  // namespace larder::cli
