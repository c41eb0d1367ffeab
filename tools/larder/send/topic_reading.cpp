#include "send/topic_reading.hpp"

#include <fmt/core.h>

#include <larder/json/scanner.hpp>
#include <larder/server/json_path.hpp>
#include <larder/server/text.hpp>
#include <nlohmann/json.hpp>

#include "common/json_string.hpp"
#include "send/json_rewrite.hpp"

namespace larder::cli {
namespace {

constexpr std::string_view json_space = " \t\r\n";

std::string_view without_margins(std::string_view text) {
  if (text.substr(0, 3) == "\xEF\xBB\xBF") text.remove_prefix(3);
  text = text.substr(0, text.find_last_not_of(json_space) + 1);
  return text.substr(std::min(text.find_first_not_of(json_space), text.size()));
}

bool is_utf8_text(std::string_view text) {
  // A NUL is not storable as it is, but JSON escapes it.
  std::string plain(text);
  std::replace(plain.begin(), plain.end(), '\0', ' ');
  return server::detail::storable_text(plain) == plain;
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
  // Bytes that are not UTF-8 stay as they are, so that the reading is refused and not stored with others in their
  // place.
  if (!is_utf8_text(payload)) return fmt::format(R"({},"value":"{}"}})", front, payload);
  return fmt::format(R"({},"value":{}}})", front,
                     nlohmann::json::accept(json) ? std::string(given) : as_json_string(payload));
}

}  // namespace larder::cli
