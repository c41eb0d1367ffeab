// A child's name as one level of a topic.
#pragma once

#include <string>
#include <string_view>

namespace larder::cli {

// Percent-encodes what would end the level, make it a wildcard or have the broker hang up. No child gives "@none".
std::string child_topic_level(std::string_view child);

}  // namespace larder::cli
