#include "feeds/stored_feed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "feeds/payloads.hpp"

namespace larder::cli {
namespace {

constexpr size_t stored_feed_window = 1024;
constexpr size_t stored_feed_capacity = size_t{32} << 20;

}  // namespace

void StoredFeed::add(const server::StreamKey& key, const server::Reading& reading) {
  entries_.push_back({key, reading});
  weight_ += weight_of(entries_.back());
}

void StoredFeed::poll(size_t max_bytes) {
  while (!flights_.empty() && !connection_.awaits_ack(flights_.front().id)) {
    weight_ -= weight_of(entries_.front());
    entries_.pop_front();
    flights_.pop_front();
  }
  while (flights_.size() < std::min(entries_.size(), stored_feed_window)) {
    const auto& [key, reading] = entries_[flights_.size()];
    const MqttMessage message{fmt::format("{}/{}/stored/{}", prefix_, key.device, key.lane),
                              flat_payload(key, reading, max_bytes)};
    flights_.push_back({connection_.publish_for_ack(message), message.payload.size()});
    if (connection_.state() == MqttConnection::State::closed) return;
  }
}

size_t StoredFeed::restart() {
  size_t largest = 0;
  for (const Flight& flight : flights_) largest = std::max(largest, flight.size);
  flights_.clear();
  return largest;
}

bool StoredFeed::is_full() const { return weight_ > stored_feed_capacity; }

size_t StoredFeed::weight_of(const Entry& entry) {
  return sizeof entry + entry.key.device.size() + entry.key.lane.size() + entry.key.stream.size() +
         entry.reading.payload.size();
}

}  // namespace larder::cli
