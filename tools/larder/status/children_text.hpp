// The gateways' children for a terminal.
#pragma once

#include "status/fleet_status.hpp"

namespace larder::cli {

// Such as "30 children: 29 online, 1 silent." Empty if there are none.
std::string children_headline(const FleetStatus& fleet);

// `few`: all if they fit a screen, and otherwise the silent ones that do.
enum class ChildRows { silent, few, all };

// A table of the children of the worst `devices`, after an empty line. Empty if it would have no row.
std::string children_as_text(const FleetStatus& fleet, size_t devices, ChildRows wanted);

}  // namespace larder::cli
