// A user's text as JSON.
#pragma once

#include <string>
#include <string_view>

namespace larder::cli {

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string as_json_string(std::string_view text);

}  // namespace larder::cli
