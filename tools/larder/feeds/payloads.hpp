// A stored reading as other systems get it. Values keep the spelling that the device gave them.
#pragma once

#include <larder/server/model.hpp>
#include <string>

namespace larder::cli {

// If either payload would be over `max_bytes`, it has "too_large":true in place of the values.

// Identity and time, with the values under "values".
std::string latest_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes);

// Identity, time and values in one object with nothing nested. No value's key can be taken for one of the others.
std::string flat_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes);

}  // namespace larder::cli
