// What the receiver publishes for other systems. None of it holds up a receipt.
#pragma once

#include <chrono>
#include <larder/server/message.hpp>
#include <larder/server/topics.hpp>

#include "feeds/feed_options.hpp"
#include "feeds/latest_feed.hpp"
#include "feeds/retain_choice.hpp"
#include "feeds/size_limit.hpp"
#include "feeds/stored_feed.hpp"

namespace larder::server {
struct Outcome;
}

namespace larder::cli {

class Feeds {
 public:
  // Throws Failure for a bad option.
  Feeds(const FeedOptions& options, const FeedSite& site);

  // Call before the first batch is stored. Throws as StoredFeed::start() does.
  void start();

  // Call with each outcome, and the messages that it came from.
  void note(const std::vector<server::Message>& messages, const server::Outcome& outcome);

  // Call after each poll of the connection.
  void poll();

  // Before a stop: gives the broker a few seconds to take what is left.
  void finish();

 private:
  void restart();
  void poll_latest();

  FeedOptions options_;
  MqttConnection& connection_;
  server::Topics topics_;
  LatestFeed latest_;
  std::optional<StoredFeed> stored_;
  SizeLimit limit_;
  RetainChoice retain_;
  size_t connections_seen_ = 0;
  std::optional<std::chrono::steady_clock::time_point> retry_at_;  // while the database fails
};

}  // namespace larder::cli
