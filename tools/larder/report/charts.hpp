// What the page needs to draw one device. page/data.js reads it.
#pragma once

#include "export/selection.hpp"
#include "status/fleet_status.hpp"

namespace larder::cli {

struct DeviceCharts {
  std::string json;           // an array with an object for each lane
  std::string children_json;  // see ChildCharts
  server::UnixMs first = 0;   // of its readings and gaps; both are 0 if it has none
  server::UnixMs last = 0;
};

// Thins the readings only if they would take more than `max_bytes`, or more than a browser draws with ease.
DeviceCharts read_charts(Snapshot& snapshot, const DeviceStatus& status, Selection selection, size_t max_bytes);

}  // namespace larder::cli
