// The charts of one gateway's children: a series for each child on each lane. page/children.js reads them.
#pragma once

#include "report/packing.hpp"
#include "status/fleet_status.hpp"

namespace larder::cli {

class ChildCharts {
 public:
  // The worst children get the charts, and then those that have gone. `only` is the selected child, if any.
  ChildCharts(const DeviceStatus& status, const std::string& only);

  void add(const ReadingView& reading);

  // A JSON string: an array of the charts, packed. Empty if there are none. If thinning does not bring it within
  // `max_bytes`, the least important children are left out.
  std::string finish(size_t max_bytes);

 private:
  using Key = std::pair<size_t, std::string>;  // a child's rank, and a lane

  std::optional<size_t> rank_of(std::string_view child);
  [[nodiscard]] std::string packed() const;

  const DeviceStatus& status_;
  std::map<std::string, size_t, std::less<>> ranks_;  // of the children that may have charts, worst first
  std::vector<std::string> names_;                    // by rank
  std::map<Key, ChartData> charts_;
};

}  // namespace larder::cli
