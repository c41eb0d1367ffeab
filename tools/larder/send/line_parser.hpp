// What one line of input means: a reading's values and time, nothing, or a fault.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace larder::cli {

struct ParsedLine {
  std::string problem;      // why the line is refused; empty if it is not
  std::string_view values;  // a slice of the line; empty for a blank or refused one
  int64_t unix_ms = 0;      // 0 for no time
  std::string_view notice;  // how the line was taken, where its author may have meant otherwise
};

// `arrival_ms` dates a line that does not date itself. docs/send.md has the table of cases.
ParsedLine parse_line(std::string_view line, int64_t arrival_ms);

}  // namespace larder::cli
