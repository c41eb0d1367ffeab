#include "status/feed_lag.hpp"

#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

std::vector<FeedLag> read_lags(Snapshot& snapshot, const std::string& places, server::UnixMs now) {
  std::vector<FeedLag> feeds;
  if (snapshot.schema_version() < 2) return feeds;
  snapshot.query(places, {}, [&feeds](const sql::Row& row) { feeds.push_back({row.text(0), row.integer(1)}); });
  for (FeedLag& feed : feeds) {
    snapshot.query(
        "SELECT count(*), min(cursor), min(received_at) FROM "
        "(SELECT cursor, received_at FROM readings_by_cursor WHERE cursor > ?1 ORDER BY cursor LIMIT ?2) waiting",
        {feed.cursor, max_counted_lag}, [&feed, now](const sql::Row& row) {
          feed.waiting = row.integer(0);
          const server::UnixMs since = std::max(time_of_cursor(row.integer(1)), row.integer(2));
          if (feed.waiting != 0) feed.lag_ms = std::max<std::int64_t>(now - since, 0);
        });
  }
  return feeds;
}

}  // namespace

std::vector<FeedLag> read_feed_lags(Snapshot& snapshot, server::UnixMs now) {
  return read_lags(snapshot, "SELECT topic, cursor FROM larder_feeds ORDER BY topic", now);
}

std::vector<FeedLag> read_consumer_lags(Snapshot& snapshot, server::UnixMs now) {
  return read_lags(snapshot, "SELECT name, cursor FROM larder_consumers ORDER BY name", now);
}

}  // namespace larder::cli
