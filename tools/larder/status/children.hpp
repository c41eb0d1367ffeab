// A gateway's children, as `status`, the report and the metrics show them.
#pragma once

#include "status/fleet_status.hpp"

namespace larder::cli {

// The table, and the readings that it has yet to take in. Empty for a database of an older schema.
ChildRecords read_present_children(Snapshot& snapshot, server::UnixMs now);

// Worst first, without those that have gone. `status` has its presence, newest reading and backlog.
std::vector<ChildStatus> children_of(const DeviceStatus& status, const ChildRecords& records,
                                     std::int64_t stale_after_ms, server::UnixMs now);

}  // namespace larder::cli
