#include "feeds/stored_feed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <larder/server/topics.hpp>
#include <utility>

#include "common/log.hpp"
#include "export/influx_lines.hpp"
#include "feeds/payloads.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {

StoredFeed::StoredFeed(const RepublishOptions& options, const FeedSite& site)
    : options_(options),
      site_(site),
      topic_(options.topic, site.prefix),
      place_(site.store, topic_.text(), site.client_id),
      changes_(site.db) {}

void StoredFeed::start() {
  Snapshot snapshot(site_.db);
  const Cursor first =
      options_.after ? starting_cursor(snapshot, "--republish-after", *options_.after) : newest_cursor(snapshot);
  place_.create_at(first);
  if (!options_.after) {
    place_.forget_replay();
  } else if (!place_.replay_after(first)) {
    log_line(
        fmt::format("--republish-after {} was applied at an earlier start, so the feed goes on where it was. To "
                    "replay again, first start once without it",
                    first));
  } else if (first != 0 && first < pruned_cursor(snapshot)) {
    log_line(fmt::format("some readings after cursor {} have been pruned, so the replay lacks them", first));
  }
}

void StoredFeed::poll(size_t max_bytes) {
  constexpr size_t window = 1024;
  for (; !flights_.empty() && !site_.connection.awaits_ack(flights_.front().id); flights_.pop_front()) {
    acknowledged_ = flights_.front().place;
  }
  keep_place();
  if (!acknowledged_ || flights_.size() >= window) return;
  for (const Change& change : changes_.after(sent_)) publish(change, max_bytes);
}

void StoredFeed::stop() {
  if (acknowledged_) place_.release(*acknowledged_);
}

size_t StoredFeed::restart() {
  size_t largest = 0;
  for (const Flight& flight : flights_) largest = std::max(largest, flight.size);
  go_back_to(acknowledged_);
  recorded_at_.reset();  // another receiver may have taken the feed meanwhile
  return largest;
}

// Each record is a commit of its own, so it is not made for every acknowledgement.
void StoredFeed::keep_place() {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::seconds pause(acknowledged_ && acknowledged_ == recorded_ ? 3 : 1);
  if (recorded_at_ && now - *recorded_at_ < pause) return;
  recorded_ = place_.hold(acknowledged_);
  if (!recorded_ && acknowledged_) {
    // Unless another receiver has the feed, its row is gone: deleted, or missing from a replica that took over.
    place_.create_at(*acknowledged_);
    recorded_ = place_.hold(acknowledged_);
  }
  recorded_at_ = now;
  if (recorded_ == acknowledged_) return;
  log_line(recorded_ ? fmt::format("republishing on {} after cursor {}", topic_.text(), *recorded_)
                     : fmt::format("another receiver now republishes on {}", topic_.text()));
  go_back_to(recorded_);
}

void StoredFeed::go_back_to(std::optional<Cursor> cursor) {
  acknowledged_ = cursor;
  sent_ = last_reading_ = cursor.value_or(0);
  last_missing_.reset();
  flights_.clear();
}

void StoredFeed::publish(const Change& change, size_t max_bytes) {
  const server::StreamKey& key = change.key;
  // Only another program can have stored such a name. In a topic, it would make the broker hang up for ever.
  if (!server::is_name(key.device) || !server::is_name(key.lane) || !server::is_name(key.stream)) {
    log_line(fmt::format("the reading at cursor {} is not republished: its device, lane or stream is not a valid name",
                         change.cursor));
    last_reading_ = change.cursor;
  } else {
    const MqttMessage message =
        change.missing ? missing_message(change, *change.missing) : reading_message(change, max_bytes);
    flights_.push_back({site_.connection.publish_for_ack(message), message.payload.size(), last_reading_});
  }
  sent_ = change.cursor;
}

MqttMessage StoredFeed::reading_message(const Change& change, size_t max_bytes) {
  const FeedStep step{std::exchange(last_reading_, change.cursor), change.cursor};
  const server::Reading& reading = change.reading;
  std::string topic = topic_.topic_of(change);
  if (options_.format == "influx") return {std::move(topic), influx_lines(change, max_bytes)};
  if (options_.format == "values" && reading.payload.size() <= max_bytes) return {std::move(topic), reading.payload};
  return {std::move(topic), flat_payload(change.key, reading, max_bytes, step, change.replaced_ts)};
}

MqttMessage StoredFeed::missing_message(const Change& change, const Missing& missing) {
  FeedStep step{last_missing_.value_or(0), change.cursor};
  if (!last_missing_) {
    changes_.reader().query("SELECT cursor FROM missing_by_cursor WHERE cursor <= ?1 ORDER BY cursor DESC LIMIT 1",
                            {sent_}, [&step](const sql::Row& row) { step.after = row.integer(0); });
  }
  last_missing_ = change.cursor;
  return {fmt::format("{}/{}/missing/{}", site_.prefix, change.key.device, change.key.lane),
          options_.format == "influx" ? influx_lines(change) : missing_payload(change.key, missing, step)};
}

}  // namespace larder::cli
