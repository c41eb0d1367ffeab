// What the page needs to draw one device. page/data.js reads it.
#pragma once

#include "export/selection.hpp"
#include "status/fleet_status.hpp"

namespace larder::cli {

// From the first time that it is given to the last. Both are 0 until then.
struct TimeSpan {
  server::UnixMs first = 0;
  server::UnixMs last = 0;

  void include(server::UnixMs at) {
    first = first == 0 ? at : std::min(first, at);
    last = std::max(last, at);
  }
};

struct DeviceCharts {
  std::string json;           // an array with an object for each lane
  std::string children_json;  // see ChildCharts
};

// Thins the readings only if they would take more than `max_bytes`, or more than a browser draws with ease. Their
// times are added to `span`.
DeviceCharts read_charts(Snapshot& snapshot, const DeviceStatus& status, Selection selection, size_t max_bytes,
                         TimeSpan& span);

}  // namespace larder::cli
