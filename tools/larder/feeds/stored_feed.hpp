// Publishes each stored or corrected reading, in the order of the cursors.
//
// The database is its only queue, and keeps the cursor that the broker has acknowledged. So after a crash it repeats a
// second's messages at most, and leaves no gap.
#pragma once

#include <chrono>
#include <deque>

#include "common/mqtt_connection.hpp"
#include "feeds/feed_options.hpp"
#include "feeds/feed_place.hpp"
#include "feeds/topic_template.hpp"

namespace larder::cli {

// What a receiver's feeds work with.
struct FeedSite {
  MqttConnection& connection;
  SqlStore& store;
  std::string db;
  std::string prefix;
  std::string client_id;
};

class StoredFeed {
 public:
  // Throws Failure for a bad option.
  StoredFeed(const RepublishOptions& options, const FeedSite& site);

  // A new feed starts at the newest reading, so call this before the receiver stores any. Throws Failure for a bad
  // cursor. This and the next two throw server::StoreError, and may then be called again.
  void start();

  // Call once the connection is ready.
  void poll(size_t max_bytes);

  // Records how far it has come, and leaves the feed to another receiver.
  void stop();

  // Call before polling a new connection. Returns the size of the largest message that the last one left in doubt.
  size_t restart();

  // True if the broker has acknowledged all that the last poll found, or the feed is another receiver's.
  [[nodiscard]] bool is_idle() const { return flights_.empty(); }

 private:
  struct Flight {
    int id;
    size_t size;
    Cursor cursor;
  };

  void keep_place();
  void go_back_to(std::optional<Cursor> cursor);
  void publish(const Change& change, size_t max_bytes);

  RepublishOptions options_;
  FeedSite site_;
  TopicTemplate topic_;
  FeedPlace place_;
  Changes changes_;
  std::optional<Cursor> acknowledged_;  // nothing while the feed is another receiver's
  std::optional<Cursor> recorded_;
  std::optional<std::chrono::steady_clock::time_point> recorded_at_;
  Cursor sent_ = 0;
  std::deque<Flight> flights_;
};

}  // namespace larder::cli
