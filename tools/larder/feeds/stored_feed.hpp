// Publishes each newly stored reading as one flat message, and keeps it until the broker has acknowledged it.
#pragma once

#include <deque>
#include <larder/server/model.hpp>

#include "common/mqtt_connection.hpp"

namespace larder::cli {

class StoredFeed {
 public:
  StoredFeed(MqttConnection& connection, std::string prefix) : connection_(connection), prefix_(std::move(prefix)) {}

  void add(const server::StreamKey& key, const server::Reading& reading);

  // Call once the connection is ready.
  void poll(size_t max_bytes);

  // Call before polling a new connection. Returns the size of the largest message that the last one left in doubt.
  size_t restart();

  [[nodiscard]] size_t waiting() const { return entries_.size(); }
  [[nodiscard]] bool is_full() const;

 private:
  struct Entry {
    server::StreamKey key;
    server::Reading reading;
  };
  struct Flight {
    int id;
    size_t size;
  };

  static size_t weight_of(const Entry& entry);

  MqttConnection& connection_;
  std::string prefix_;
  std::deque<Entry> entries_;
  std::deque<Flight> flights_;  // of the first entries
  size_t weight_ = 0;
};

}  // namespace larder::cli
