// A change in InfluxDB's line protocol.
//
// InfluxDB knows a point by its tags and its time. So the nanoseconds of a time come from the seq, or readings of one
// millisecond would overwrite each other. And a corrected reading would leave its old point behind, which the protocol
// cannot delete. So a comment before it has the statement that does: "# DELETE FROM ...;".
#pragma once

#include "store/changes.hpp"

namespace larder::cli {

// Each line ends with a line break, and has no other. If they would be over `max_bytes`, or over what InfluxDB takes
// for one key, the point has the field too_large in place of its values.
std::string influx_lines(const Change& change, size_t max_bytes = SIZE_MAX);

}  // namespace larder::cli
