// Reads the time of every reading in a period, by the quickest way that the database has.
#pragma once

#include "coverage/holes.hpp"

namespace larder::cli {

struct ReadingTimes {
  std::vector<server::UnixMs> all;  // in any order
  UnprovenTimes unproven;
};

// A device's own are under the empty name.
using TimesByChild = std::map<std::string, ReadingTimes, std::less<>>;

// A device may be visited several times, each with later times than before.
using TimesVisitor = std::function<void(const std::string& device, TimesByChild& times)>;

// It does not look at `selection.child`.
void scan_reading_times(Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection,
                        const TimesVisitor& visit);

// The times of a device's or a child's first and last reading in the selection. Both are 0 if it has none. It may
// read all of the fleet's readings in the period, so keep that short.
std::pair<server::UnixMs, server::UnixMs> first_and_last_time(Snapshot& snapshot, const std::string& device,
                                                              const Selection& selection);

// Whether it has a reading before `selection.from`.
bool has_earlier_reading(Snapshot& snapshot, const std::string& device, const Selection& selection);

}  // namespace larder::cli
