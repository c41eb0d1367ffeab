// Publishes each stored or corrected reading, and each loss and refusal, in the order of the cursors.
//
// The database is its only queue, and keeps the cursor that the broker has acknowledged. So after a crash it repeats a
// second's messages at most, and leaves no gap.
//
// Losses and refusals have a topic of their own, and a subscriber may hear only one of the two. So each message names
// the one before it of its own kind. That is why the feed's place is always a reading's cursor: the losses after it are
// sent again at the next connection.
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
    Cursor place;  // the feed's, once this is acknowledged
  };

  void keep_place();
  void go_back_to(std::optional<Cursor> cursor);
  void publish(const Change& change, size_t max_bytes);
  MqttMessage reading_message(const Change& change, size_t max_bytes);
  MqttMessage missing_message(const Change& change, const Missing& missing);

  RepublishOptions options_;
  FeedSite site_;
  TopicTemplate topic_;
  FeedPlace place_;
  Changes changes_;
  std::optional<Cursor> acknowledged_;  // nothing while the feed is another receiver's
  std::optional<Cursor> recorded_;
  std::optional<std::chrono::steady_clock::time_point> recorded_at_;
  Cursor sent_ = 0;
  Cursor last_reading_ = 0;
  std::optional<Cursor> last_missing_;  // nothing until one is sent
  std::deque<Flight> flights_;
};

}  // namespace larder::cli
