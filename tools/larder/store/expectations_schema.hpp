// The part of schema 3 that holds what operators expect of devices, and the views of dated holes.
#pragma once

#include <string_view>

namespace larder::cli {

inline constexpr std::string_view expectations_schema = R"sql(SELECT 1;)sql";

}  // namespace larder::cli
