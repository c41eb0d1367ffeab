// What is wrong with a device and what to do about it, in an operator's words.
#pragma once

#include "status/fleet_status.hpp"

namespace larder::cli {

// Worst first. `status` has everything but its findings, and `fleet` all but its devices. `is_stale_given` if the
// operator has named the age at which data is stale.
std::vector<Finding> findings_of(const DeviceStatus& status, const FleetStatus& fleet, bool is_stale_given);

}  // namespace larder::cli
