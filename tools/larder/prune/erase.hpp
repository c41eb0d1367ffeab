// `larder prune --device`: deletes all that the database has about some devices.
#pragma once

#include "prune/prune.hpp"

namespace larder::cli {

// Throws Failure or server::StoreError. A device is then either gone, or has only had readings pruned.
void erase_devices(const PruneOptions& options);

}  // namespace larder::cli
