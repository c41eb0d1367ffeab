// The holes that `larder coverage` finds in one device, as page/holes.js reads them.
#pragma once

#include "coverage/holes.hpp"

namespace larder::cli {

// A JSON string: an object with the device's "own" holes and those of its "children", packed.
std::string holes_as_json(const DeviceCoverage& device);

}  // namespace larder::cli
