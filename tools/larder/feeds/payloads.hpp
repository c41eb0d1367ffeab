// A stored reading as other systems get it. Values keep the spelling that the device gave them.
#pragma once

#include <larder/server/model.hpp>
#include <string>

#include "store/changes.hpp"

namespace larder::cli {

// Where a message stands in its feed. A consumer that has not seen `after` has missed a message.
struct FeedStep {
  Cursor after = 0;
  Cursor cursor = 0;
};

// If either of the next two would be over `max_bytes`, it has "too_large":true in place of the values.

// Identity and time, with the values under "values".
std::string latest_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes);

// Identity, time and values in one object with nothing nested. No value's key can be taken for one of the others.
std::string flat_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes, FeedStep step,
                         const std::vector<server::UnixMs>& replaced_ts = {});

std::string missing_payload(const server::StreamKey& key, const Missing& missing, FeedStep step);

}  // namespace larder::cli
