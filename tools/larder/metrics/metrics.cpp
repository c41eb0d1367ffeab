#include "metrics/metrics.hpp"

#include <algorithm>
#include <larder/server/receiver.hpp>

#include "metrics/exposition.hpp"

namespace larder::cli {
namespace {

template <typename Number>
std::string counter_text(std::string_view name, std::string_view help, Number value) {
  return MetricText(name, "counter", help).sample(value).text();
}

template <typename Number>
std::string gauge_text(std::string_view name, std::string_view help, Number value) {
  return MetricText(name, "gauge", help).sample(value).text();
}

}  // namespace

void Metrics::count(size_t messages, const server::Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  messages_ += messages;
  malformed_ += outcome.malformed;
  for (const auto& [device, count] : outcome.damaged) damaged_ += count;
  batches_ += outcome.batches_committed;
  commits_ += outcome.committed ? 1 : 0;
  failed_commits_ += outcome.store_error ? 1 : 0;
  writable_ = outcome.committed || (writable_ && !outcome.store_error);
  for (const server::Settled& batch : outcome.settled) {
    stored_ += batch.stored.size();
    duplicates_ += batch.duplicates;
    conflicts_ += batch.conflicts;
    rejections_ += batch.rejections;
    for (const server::Reading& reading : batch.stored) {
      if (reading.time_quality != server::TimeQuality::received) count_delay(reading.received_at - reading.ts);
    }
  }
}

void Metrics::count_dropped() {
  const std::lock_guard lock(mutex_);
  ++dropped_;
}

void Metrics::set(const ReceiverGauges& gauges) {
  const std::lock_guard lock(mutex_);
  const std::int64_t known_ms = gauges_.caught_up_to_ms;
  gauges_ = gauges;
  if (gauges.caught_up_to_ms == 0) gauges_.caught_up_to_ms = known_ms;
}

std::string Metrics::text() const {
  const std::lock_guard lock(mutex_);
  return MetricText("larder_receiver_info", "gauge", "Which receiver this is.")
             .labelled("client_id", client_id_, 1)
             .text() +
         gauge_text("larder_broker_connected", "1 while the subscription is seen to deliver.",
                    gauges_.connected ? 1 : 0) +
         gauge_text("larder_database_writable", "0 from a failed commit to the next good one.", writable_ ? 1 : 0) +
         gauge_text("larder_caught_up_timestamp_seconds", "All that reached the broker before this has been heard.",
                    gauges_.caught_up_to_ms / 1000) +
         counter_text("larder_messages_total", "Messages from devices.", messages_) +
         counter_text("larder_malformed_messages_total", "Messages that could not be read.", malformed_) +
         counter_text("larder_damaged_messages_total", "Messages that failed their checksum.", damaged_) +
         counter_text("larder_dropped_messages_total", "Messages of a flooding device that were not read.", dropped_) +
         counter_text("larder_batches_total", "Batches committed and receipted.", batches_) +
         counter_text("larder_commits_total", "Transactions committed.", commits_) +
         counter_text("larder_failed_commits_total", "Transactions that the database refused.", failed_commits_) +
         MetricText("larder_readings_total", "counter", "Records in committed batches, by what became of them.")
             .labelled("result", "stored", stored_)
             .labelled("result", "duplicate", duplicates_)
             .labelled("result", "conflict", conflicts_)
             .labelled("result", "rejected", rejections_)
             .text() +
         delay_histogram();
}

void Metrics::count_delay(std::int64_t delay_ms) {
  const auto holds = [delay_ms](std::int64_t bound_s) { return delay_ms <= bound_s * 1000; };
  const auto* bound = std::find_if(delay_bounds_s.begin(), delay_bounds_s.end(), holds);
  ++delays_.at(static_cast<size_t>(bound - delay_bounds_s.begin()));
  delay_sum_s_ += static_cast<double>(std::max<std::int64_t>(delay_ms, 0)) / 1000;  // a sum must never fall
}

std::string Metrics::delay_histogram() const {
  MetricText histogram("larder_reading_delay_seconds", "histogram", "From a dated reading's time to its arrival.");
  size_t count = 0;
  for (size_t i = 0; i < delays_.size(); ++i) {
    count += delays_[i];
    histogram.labelled("le", i < delay_bounds_s.size() ? std::to_string(delay_bounds_s[i]) : "+Inf", count, "_bucket");
  }
  return histogram.sample(delay_sum_s_, "_sum").sample(count, "_count").text();
}

}  // namespace larder::cli
