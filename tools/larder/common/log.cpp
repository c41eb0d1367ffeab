#include "common/log.hpp"

#include <fmt/chrono.h>

#include <cctype>
#include <cstdio>
#include <ctime>
#include <string>

namespace larder::cli {

void log_line(std::string_view text) {
  std::string line = fmt::format("{:%Y-%m-%dT%H:%M:%SZ} ", fmt::gmtime(std::time(nullptr)));
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::iscntrl(byte) != 0) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += c;
    }
  }
  line += '\n';
  // Not fmt::print, which throws: a log on a full disk must not stop the work.
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

}  // namespace larder::cli
