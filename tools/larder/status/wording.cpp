#include "status/wording.hpp"

#include <fmt/core.h>

namespace larder::cli {

std::string count_text(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string children_text(std::int64_t count) { return fmt::format("{} child{}", count, count == 1 ? "" : "ren"); }

}  // namespace larder::cli
