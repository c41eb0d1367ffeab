// The fleet's status for a terminal.
#pragma once

#include "status/children_text.hpp"
#include "status/fleet_status.hpp"

namespace larder::cli {

// One line that can stand alone in an alert.
std::string headline(const FleetStatus& fleet);

// Says that the disk is full, that no receiver is listening, or that devices are unknown because none was; and that its
// clock is probably wrong. Otherwise empty.
std::string receiver_notice(const FleetStatus& fleet);

// The headline, a table of the worst `rows` devices and one of their children, and what to do about them.
std::string status_as_text(const FleetStatus& fleet, size_t rows, ChildRows children = ChildRows::few);

}  // namespace larder::cli
