#include "metrics/fleet_metrics.hpp"

#include <algorithm>
#include <larder/forward/refusal.hpp>
#include <larder/server/text.hpp>
#include <utility>

#include "metrics/exposition.hpp"
#include "status/fleet_status.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// These count devices, so one that reports an absurd range cannot swamp them as it does a sum of readings.
std::string findings_metric(const FleetStatus& fleet) {
  std::array<std::int64_t, Finding::kinds> counts{};
  for (const DeviceStatus& status : fleet.devices) {
    for (const Finding& finding : status.findings) {
      if (finding.level != Level::ok) ++counts.at(static_cast<size_t>(finding.kind));
    }
  }
  MetricText metric("larder_fleet_findings", "gauge", "Devices that fail larder status --check, by the finding.");
  for (size_t i = 0; i < counts.size(); ++i) metric.labelled("kind", name_of(static_cast<Finding::Kind>(i)), counts[i]);
  return metric.text();
}

std::string feed_metrics(const FleetStatus& fleet) {
  FeedLag worst;
  for (const FeedLag& feed : fleet.feeds) {
    worst.waiting = std::max(worst.waiting, feed.waiting);
    worst.lag_ms = std::max(worst.lag_ms, feed.lag_ms);
  }
  return MetricText("larder_republish_waiting_readings", "gauge", "Stored, and not yet acknowledged by the broker.")
             .sample(worst.waiting)
             .text() +
         MetricText("larder_republish_lag_seconds", "gauge", "How long the first of those has waited.")
             .sample(worst.lag_ms / 1000)
             .text();
}

// An operator names the consumers, so they are few.
std::string consumer_metrics(const FleetStatus& fleet) {
  MetricText waiting("larder_consumer_waiting_readings", "gauge", "Stored, and not yet confirmed by the consumer.");
  MetricText lag("larder_consumer_lag_seconds", "gauge", "How long the first of those has waited.");
  for (const FeedLag& consumer : fleet.consumers) {
    // Prometheus would refuse the whole scrape for a name that is not UTF-8.
    const std::string name = server::detail::storable_text(consumer.topic);
    waiting.labelled("consumer", name, consumer.waiting);
    lag.labelled("consumer", name, consumer.lag_ms / 1000);
  }
  return waiting.text() + lag.text();
}

std::string mishap_metrics(const FleetStatus& fleet) {
  std::int64_t damaged = 0;
  std::map<std::string_view, std::int64_t> by_cause;
  for (const DeviceStatus& status : fleet.devices) {
    damaged += status.damaged.count;
    for (const Refusals& some : status.refusals) by_cause[some.cause] += some.count;
  }
  MetricText refused("larder_fleet_refused_readings", "gauge",
                     "Readings that devices have said that they turned away.");
  for (const RefusalCause cause : {RefusalCause::full, RefusalCause::bad_reading, RefusalCause::flash_error}) {
    refused.labelled("cause", larder::name_of(cause), by_cause[larder::name_of(cause)]);
  }
  return refused.text() +
         MetricText("larder_fleet_damaged_messages", "gauge", "Messages of known devices that failed their checksum.")
             .sample(damaged)
             .text();
}

std::string read_fleet_metrics(const std::string& db) try {
  Snapshot snapshot(db);
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  const FleetStatus fleet = read_fleet_summary(snapshot, now);
  MetricText devices("larder_fleet_devices", "gauge", "Devices, as larder status sees them.");
  for (const Presence presence : all_presences) devices.labelled("presence", name_of(presence), fleet.count(presence));
  MetricText children("larder_fleet_children", "gauge", "Sensors behind gateways, as larder status sees them.");
  for (const ChildPresence presence : listed_child_presences)
    children.labelled("presence", name_of(presence), fleet.count(presence));
  return devices.text() + children.text() + findings_metric(fleet) + feed_metrics(fleet) + consumer_metrics(fleet) +
         mishap_metrics(fleet) +
         MetricText("larder_fleet_devices_needing_attention", "gauge", "Those that larder status has a finding on.")
             .sample(fleet.needing_attention())
             .text() +
         MetricText("larder_fleet_readings", "gauge", "Every seq that a device is known to have issued.")
             .labelled("state", "stored", fleet.total.stored)
             .labelled("state", "pending", fleet.total.pending)
             .labelled("state", "lost", fleet.total.lost)
             .labelled("state", "pruned", fleet.total.pruned)
             .text();
} catch (const std::runtime_error&) {
  return "";  // the receiver's own connection reports why, and DamageWatch has told it of any corruption
}

}  // namespace

std::string FleetMetrics::text() {
  std::unique_lock lock(mutex_);
  const Steady::time_point start = Steady::now();
  // Frozen figures would hide an outage, where absent ones show it.
  if (start - read_at_ >= max_age_) text_.clear();
  const bool is_due = start - read_at_ >= std::min(20 * reading_time_, max_age_);
  // Only one scrape waits for the database, so one that hangs does not take the receiver's other metrics along.
  if (!is_due || std::exchange(is_reading_, true)) return text_;
  lock.unlock();
  std::string fresh = read_fleet_metrics(db_);
  lock.lock();
  is_reading_ = false;
  read_at_ = Steady::now();
  reading_time_ = read_at_ - start;
  text_ = std::move(fresh);
  return text_;
}

}  // namespace larder::cli
