// What a long-running command tells its operator.
#pragma once

#include <string_view>

namespace larder::cli {

// Writes one line, with the UTC time, to standard error. Control characters are escaped, so text that came from
// elsewhere can neither forge a line nor drive the terminal.
void log_line(std::string_view text);

}  // namespace larder::cli
