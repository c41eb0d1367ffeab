// Times and ages, as a command line gives them and as a spreadsheet reads them.
#pragma once

#include <larder/server/model.hpp>

namespace larder::cli {

server::UnixMs wall_clock_ms();

// Such as "90s", "15min" or "15m", "6h", "7d", "52w", "12mo" or "1y".
bool is_age(std::string_view text);

// One of those, in milliseconds. Throws Failure, naming `option`.
std::int64_t parse_age(std::string_view option, const std::string& text);

// A date, a date and time (UTC unless it has an offset), Unix milliseconds, or an age before `now`. Throws likewise.
server::UnixMs parse_time(std::string_view option, const std::string& text, server::UnixMs now);

// Such as "2026-01-31 12:00:00.000".
void append_utc(std::string& text, server::UnixMs at);

}  // namespace larder::cli
