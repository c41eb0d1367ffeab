// Where the broker's password comes from. No message from here holds any of it.
#pragma once

#include <optional>
#include <string>

namespace larder::cli {

// The one line of `file`, or else $LARDER_PASSWORD, or else nothing. Throws Failure for a file that gives no password.
std::optional<std::string> find_password(const std::string& file);

}  // namespace larder::cli
