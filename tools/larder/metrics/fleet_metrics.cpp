#include "metrics/fleet_metrics.hpp"

#include <larder/server/ledger.hpp>
#include <utility>

#include "metrics/exposition.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

std::string read_fleet_metrics(const std::string& db) try {
  Snapshot snapshot(db);
  const server::Ledger ledger = server::read_ledger(snapshot);
  const auto is_behind = [](const auto& device) { return device.second.pending != 0; };
  return MetricText("larder_fleet_readings", "gauge", "Every seq that a device is known to have issued.")
             .labelled("state", "stored", ledger.total.stored)
             .labelled("state", "pending", ledger.total.pending)
             .labelled("state", "lost", ledger.total.lost)
             .text() +
         MetricText("larder_fleet_devices", "gauge", "Devices that have sent a batch.")
             .sample(ledger.devices.size())
             .text() +
         MetricText("larder_fleet_devices_behind", "gauge", "Those that have readings pending.")
             .sample(std::count_if(ledger.devices.begin(), ledger.devices.end(), is_behind))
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
