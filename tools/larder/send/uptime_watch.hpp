// Notices a number that may be an uptime, under a time key that the user did not name. After 11 days, an uptime in
// milliseconds has the size of a Unix time in seconds, and one in microseconds that of a Unix time in milliseconds.
#pragma once

#include <cstdint>
#include <larder/server/durations.hpp>
#include <optional>
#include <string_view>

#include "send/line_parser.hpp"

namespace larder::cli {

class UptimeWatch {
 public:
  // Marks the line's time as a guess if it may be an uptime. Call it for each line, in order.
  void check(ParsedLine& line, int64_t now_ms) {
    if (!line.may_be_uptime || !line.unix_ms) return;
    const int64_t own_ms = *line.unix_ms;
    // An uptime goes on rising until it looks recent. A clock that is set makes a far larger jump.
    const bool rises_on = is_uptime_ && own_ms >= previous_ms_ && own_ms - previous_ms_ < year_ms / 4;
    is_uptime_ = rises_on || now_ms - own_ms > 10 * year_ms;
    previous_ms_ = own_ms;
    if (!is_uptime_) return;

    line.is_guess = true;
    line.values = line.text;  // so that the number is kept
    line.unix_ms.reset();
    line.notices.push_back(is_likely_uptime);
  }

 private:
  static constexpr int64_t year_ms = 365 * server::day_ms;
  static constexpr std::string_view is_likely_uptime =
      "its time is a number that would be over ten years ago, so it is probably an uptime. Such lines are dated when "
      "read, and flagged estimated. Give --time-key KEY if it is a Unix time, or --time-key none if it is not";

  int64_t previous_ms_ = 0;
  bool is_uptime_ = false;
};

}  // namespace larder::cli
