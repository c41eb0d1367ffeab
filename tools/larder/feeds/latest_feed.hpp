// Keeps the retained `latest` message of each lane, or of each child, equal to its newest reading in the database.
//
// It publishes only what it has just read there, so neither a backlog nor a restart can confuse it. Two receivers'
// messages may still cross on their way to the broker, so each reads again after the acknowledgement: whoever's message
// landed last then sees whether it was stale.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "common/mqtt_connection.hpp"
#include "feeds/newest_source.hpp"

namespace larder::cli {

class LatestFeed {
 public:
  LatestFeed(MqttConnection& connection, std::string prefix, NewestSource& source)
      : connection_(connection), prefix_(std::move(prefix)), source_(source) {}

  // The subject has a new newest reading, or has been retired.
  void check(const std::string& subject);
  void check_all() { restored_through_ = ""; }

  // Call once the connection is ready. Throws server::StoreError, and goes on from there at the next call.
  void poll(size_t max_bytes, bool retain);

  // Call before polling a new connection. The broker may have lost its retained messages, so all are published again.
  // Returns the size of the largest message that the last connection left in doubt.
  size_t restart();

  // A connection's first message goes alone, so that a hang-up can be traced to it.
  [[nodiscard]] bool has_had_ack() const { return has_had_ack_; }
  [[nodiscard]] bool is_first_in_doubt() const { return !has_had_ack_ && !flights_.empty(); }

  void stop_restoring() { restored_through_.reset(); }
  [[nodiscard]] bool is_idle() const { return due_.empty() && !place_ && flights_.empty(); }

 private:
  struct Flight {
    int id;
    size_t size;
    std::string subject;
  };

  void continue_restoring();
  // Returns how much text it read.
  size_t check_next_subjects(size_t max_bytes, bool retain);
  void publish_if_changed(const NewestReading& newest, size_t max_bytes, bool retain);

  MqttConnection& connection_;
  std::string prefix_;
  NewestSource& source_;
  std::deque<std::string> due_;  // in turn, so that a busy fleet starves nobody
  std::set<std::string> is_due_;
  std::optional<std::string> restored_through_;  // a subject, while restoring
  NewestSource::Subjects checking_;
  std::optional<NewestSource::Place> place_;  // in those, until all their lanes have been read
  std::deque<Flight> flights_;
  size_t flight_bytes_ = 0;
  bool has_had_ack_ = false;
  std::unordered_map<std::string, size_t> published_;  // a hash of the payload, by topic
};

}  // namespace larder::cli
