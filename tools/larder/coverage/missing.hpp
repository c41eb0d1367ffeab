// The holes that the database was told of: readings that are lost, pending or refused.
#pragma once

#include "coverage/holes.hpp"

namespace larder::cli {

// Of all time. `from` is 0 where no stored reading is before the hole.
std::vector<Hole> read_missing(Snapshot& snapshot, const DeviceStatus& status);

}  // namespace larder::cli
