#include "status/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace larder::cli {

std::string duration_text(std::int64_t ms) {
  if (ms >= 2 * day_ms) return fmt::format("{} d", ms / day_ms);
  if (ms >= 2 * hour_ms) return fmt::format("{} h", ms / hour_ms);
  if (ms >= 2 * minute_ms) return fmt::format("{} min", ms / minute_ms);
  return fmt::format("{} s", std::max<std::int64_t>(ms, 0) / second_ms);
}

std::string count_text(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace larder::cli
