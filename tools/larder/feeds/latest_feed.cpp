#include "feeds/latest_feed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "feeds/payloads.hpp"

namespace larder::cli {
namespace {

constexpr size_t latest_feed_window = 1024;
constexpr size_t latest_feed_window_bytes = size_t{2} << 20;  // and what one poll may read
constexpr int latest_queries_per_poll = 64;
// Bounds memory where devices invent lanes. Forgetting only costs a repeated message.
constexpr size_t latest_topics_remembered = 500'000;

}  // namespace

void LatestFeed::check(const std::string& subject) {
  if (is_due_.insert(subject).second) due_.push_back(subject);
}

void LatestFeed::poll(size_t max_bytes, bool retain) {
  for (; !flights_.empty() && !connection_.awaits_ack(flights_.front().id); flights_.pop_front()) {
    has_had_ack_ = true;
    flight_bytes_ -= flights_.front().size;
    check(flights_.front().subject);
  }
  if (restored_through_ && due_.size() < latest_feed_window) continue_restoring();
  size_t read_bytes = 0;
  for (int queries = 0; queries < latest_queries_per_poll && (place_ || !due_.empty()); ++queries) {
    if (flights_.size() >= latest_feed_window || connection_.state() == MqttConnection::State::closed) return;
    if (is_first_in_doubt() || std::max(flight_bytes_, read_bytes) >= latest_feed_window_bytes) return;
    read_bytes += check_next_subjects(max_bytes, retain);
  }
}

size_t LatestFeed::restart() {
  size_t largest = 0;
  for (const Flight& flight : flights_) largest = std::max(largest, flight.size);
  flights_.clear();
  flight_bytes_ = 0;
  has_had_ack_ = false;
  published_.clear();
  check_all();
  return largest;
}

void LatestFeed::continue_restoring() {
  const std::vector<std::string> subjects = source_.subjects_after(*restored_through_);
  for (const std::string& subject : subjects) check(subject);
  restored_through_ = subjects.empty() ? std::nullopt : std::optional(subjects.back());
}

size_t LatestFeed::check_next_subjects(size_t max_bytes, bool retain) {
  if (!place_) {
    checking_ = {};
    for (size_t i = 0; i < checking_.size() && !due_.empty(); ++i, due_.pop_front()) {
      checking_[i] = due_.front();
      is_due_.erase(due_.front());
    }
    place_ = NewestSource::Place();
  }
  const NewestSource::Page page = source_.of(checking_, *place_);
  for (const NewestReading& newest : page.readings) {
    if (is_first_in_doubt()) return page.bytes;  // this page is read again
    publish_if_changed(newest, max_bytes, retain);
  }
  place_ = page.more_after;
  return page.bytes;
}

void LatestFeed::publish_if_changed(const NewestReading& newest, size_t max_bytes, bool retain) {
  const MqttMessage message{
      fmt::format("{}/{}/latest/{}", prefix_, newest.key.device, newest.levels),
      newest.is_retired || newest.is_gone ? "" : latest_payload(newest.key, newest.reading, max_bytes), retain};
  const size_t hash = std::hash<std::string>()(message.payload);
  const auto known = published_.find(message.topic);
  // A retired device's topic is cleared only if we wrote it, as our message may have crossed `larder forget`.
  if (known == published_.end() ? newest.is_retired : known->second == hash) return;
  if (published_.size() >= latest_topics_remembered) published_.clear();
  published_[message.topic] = hash;
  flight_bytes_ += message.payload.size();
  flights_.push_back({connection_.publish_for_ack(message), message.payload.size(), newest.subject});
}

}  // namespace larder::cli
