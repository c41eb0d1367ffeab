// A receiver's metrics, joined to their server.
#pragma once

#include <memory>
#include <optional>

#include "metrics/fleet_metrics.hpp"
#include "metrics/metrics.hpp"
#include "metrics/metrics_server.hpp"

namespace larder::cli {

class ReceiverMetrics {
 public:
  // `address` is the value of --metrics. Throws Failure.
  ReceiverMetrics(const std::string& address, const std::string& client_id, const std::string& db)
      : metrics_(std::make_shared<Metrics>(client_id)) {
    if (address == "off") return;
    server_.emplace(address, [own = metrics_, fleet = std::make_shared<FleetMetrics>(db)] {
      const std::string totals = fleet->text();  // first, as it may take a while
      return own->text() + totals;
    });
  }

  Metrics& metrics() { return *metrics_; }

 private:
  std::shared_ptr<Metrics> metrics_;
  std::optional<MetricsServer> server_;
};

}  // namespace larder::cli
