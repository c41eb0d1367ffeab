#include "common/json_string.hpp"

#include <nlohmann/json.hpp>

namespace larder::cli {

std::string as_json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace larder::cli
