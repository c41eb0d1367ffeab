#include "metrics/fleet_metrics.hpp"

#include <utility>

#include "metrics/exposition.hpp"
#include "status/fleet_status.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

std::string read_fleet_metrics(const std::string& db) try {
  Snapshot snapshot(db);
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  const FleetStatus fleet = read_fleet_status(snapshot, {now});
  MetricText devices("larder_fleet_devices", "gauge", "Devices, as larder status sees them.");
  for (const Presence presence : all_presences) devices.labelled("presence", name_of(presence), fleet.count(presence));
  return devices.text() +
         MetricText("larder_fleet_devices_needing_attention", "gauge", "Those that larder status has a finding on.")
             .sample(fleet.needing_attention())
             .text() +
         MetricText("larder_fleet_readings", "gauge", "Every seq that a device is known to have issued.")
             .labelled("state", "stored", fleet.total.stored)
             .labelled("state", "pending", fleet.total.pending)
             .labelled("state", "lost", fleet.total.lost)
             .text();
} catch (const std::runtime_error&) {
  return "";  // the receiver's own connection reports why
}

}  // namespace

std::string FleetMetrics::text() {
  std::unique_lock lock(mutex_);
  const auto start = std::chrono::steady_clock::now();
  // Only one scrape waits for the database, so one that hangs does not take the receiver's other metrics along.
  if (start < stale_at_ || std::exchange(is_reading_, true)) return text_;
  lock.unlock();
  std::string fresh = read_fleet_metrics(db_);
  const auto end = std::chrono::steady_clock::now();
  lock.lock();
  is_reading_ = false;
  stale_at_ = end + 20 * (end - start);
  text_ = std::move(fresh);
  return text_;
}

}  // namespace larder::cli
