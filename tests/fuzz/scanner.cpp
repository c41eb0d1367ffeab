// The device's JSON scanner agrees with nlohmann/json about what is an object.
#include <larder/json/scanner.hpp>
#include <nlohmann/json.hpp>

#include "fuzz.hpp"

void larder::test::fuzz(std::string_view input) {
  using nlohmann::json;
  const bool is_accepted = is_json_object(input.data(), input.size());
  // nlohmann/json stops at a NUL and skips a byte-order mark.
  if (input.find('\0') != std::string_view::npos || input.substr(0, 1) == "\xEF") {
    return insist(!is_accepted, "the scanner accepts a NUL or a byte-order mark");
  }
  bool is_too_deep = false;
  const auto watch_depth = [&](int depth, json::parse_event_t event, json& /*parsed*/) {
    const bool opens = event == json::parse_event_t::object_start || event == json::parse_event_t::array_start;
    is_too_deep = is_too_deep || (opens && depth >= static_cast<int>(max_json_depth));
    return true;
  };
  try {
    const bool is_object = json::parse(input, watch_depth).is_object();
    insist(is_accepted == (is_object && !is_too_deep), "the scanner disagrees about valid JSON");
  } catch (const json::out_of_range&) {
    return;  // a number beyond a double is JSON, which only the scanner can take
  } catch (const json::parse_error& error) {
    // The grammar allows half a surrogate pair.
    insist(!is_accepted || std::string_view(error.what()).find("surrogate") != std::string_view::npos, error.what());
  }
}
