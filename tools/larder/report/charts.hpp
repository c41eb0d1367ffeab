// What the page needs to draw one device, as JSON. page/data.js reads it.
#pragma once

#include "export/selection.hpp"

namespace larder::cli {

struct DeviceCharts {
  std::string json;          // an array with an object for each lane
  server::UnixMs first = 0;  // of its readings; both are 0 if it has none
  server::UnixMs last = 0;
};

// `selection` names one device. Each lane's Series gets `budget`.
DeviceCharts read_charts(Snapshot& snapshot, const Selection& selection, size_t budget);

// A JSON string. Bytes that are not UTF-8 are replaced.
std::string as_json_string(std::string_view text);

}  // namespace larder::cli
