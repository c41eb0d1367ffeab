// The fleet's status for programs. docs/operators/monitoring.md lists the keys.
#pragma once

#include "status/fleet_status.hpp"

namespace larder::cli {

// Each is one object on one line.
std::string device_as_json(const DeviceStatus& status, server::UnixMs now);
std::string total_as_json(const FleetStatus& fleet);

std::string status_as_json(const FleetStatus& fleet);

}  // namespace larder::cli
