// What the receiver publishes for other systems. None of it holds up a receipt.
#pragma once

#include <chrono>
#include <larder/server/message.hpp>
#include <larder/server/topics.hpp>

#include "feeds/children_feed.hpp"
#include "feeds/feed_options.hpp"
#include "feeds/latest_feed.hpp"
#include "feeds/newest_readings.hpp"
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

  void note_commit_time(std::chrono::steady_clock::duration time) { children_.note_commit_time(time); }

  // Call after each poll of the connection.
  void poll();
  // True if the next poll should not wait for a message.
  [[nodiscard]] bool is_behind() const { return children_.is_behind(); }

  // Before a stop: gives the broker a few seconds to take what is left.
  void finish();

 private:
  void restart();
  void poll_latest();

  FeedOptions options_;
  MqttConnection& connection_;
  server::Topics topics_;
  std::string prefix_;
  NewestReadings newest_;
  LatestFeed latest_;
  ChildrenFeed children_;
  std::optional<StoredFeed> stored_;
  SizeLimit limit_;
  RetainChoice retain_;
  size_t connections_seen_ = 0;
  std::optional<std::chrono::steady_clock::time_point> retry_at_;  // while the database fails
};

}  // namespace larder::cli
