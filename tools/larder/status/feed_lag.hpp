// How far each republished feed and each consumer is behind the database.
#pragma once

#include <vector>

#include "store/cursor.hpp"

namespace larder::cli {

// Counting stops here, so that a feed that was left for years does not slow every look at it.
inline constexpr std::int64_t max_counted_lag = 100'000;

struct FeedLag {
  std::string topic;         // or a consumer's name
  Cursor cursor = 0;         // the broker or the consumer has acknowledged all up to here
  std::int64_t waiting = 0;  // readings after that
  std::int64_t lag_ms = 0;   // since the first of them was stored or corrected
};

std::vector<FeedLag> read_feed_lags(Snapshot& snapshot, server::UnixMs now);
std::vector<FeedLag> read_consumer_lags(Snapshot& snapshot, server::UnixMs now);

}  // namespace larder::cli
