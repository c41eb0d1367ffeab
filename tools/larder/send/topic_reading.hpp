// Makes a reading of a local broker's message, with the topic in it.
#pragma once

#include <string>
#include <string_view>

namespace larder::cli {

// Not "topic", which many payloads have.
constexpr std::string_view topic_key = "mqtt_topic";

// An object gains the key, and anything else goes under "value". A payload that is neither JSON nor text, or that is a
// broken object, gives text that the parser refuses.
std::string reading_of_message(const std::string& topic, std::string_view payload);

}  // namespace larder::cli
