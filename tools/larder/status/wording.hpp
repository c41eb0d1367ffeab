// Lengths of time and counts, as an operator reads them.
#pragma once

#include <cstdint>
#include <larder/server/durations.hpp>
#include <string>
#include <string_view>

namespace larder::cli {

using server::day_ms;
using server::duration_text;
using server::hour_ms;
using server::minute_ms;
using server::second_ms;

// Such as "1 device" or "2 devices".
std::string count_text(std::int64_t count, std::string_view noun);
std::string children_text(std::int64_t count);

}  // namespace larder::cli
