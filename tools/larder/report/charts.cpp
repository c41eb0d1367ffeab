#include "report/charts.hpp"

#include <fmt/format.h>

#include <map>

#include "report/child_charts.hpp"
#include "report/columns.hpp"
#include "status/order.hpp"

namespace larder::cli {
namespace {

using LaneCharts = std::map<std::string, ChartData, decltype(&is_before_by_name)>;

// "packed" is an object with the columns, compressed by zlib, in base64.
std::string lanes_as_json(const LaneCharts& lanes) {
  std::vector<std::string> objects;
  for (const auto& [name, lane] : lanes) {
    const std::string packed = deflated_base64('{' + series_as_columns(lane.series) + '}');
    objects.push_back(fmt::format(R"({{{},"packed":"{}"}})", lane.facts_as_json(name), packed));
  }
  return fmt::format("[{}]", fmt::join(objects, ","));
}

}  // namespace

DeviceCharts read_charts(Snapshot& snapshot, const DeviceStatus& status, Selection selection, size_t max_bytes,
                         TimeSpan& span) {
  LaneCharts lanes(is_before_by_name);
  ChildCharts children(status, selection.child);
  auto current = lanes.end();
  selection.devices = {status.device.id};
  scan_readings(snapshot, selection, [&](const ReadingView& reading) {
    const bool is_next_lane = current == lanes.end() || current->first != reading.lane;
    if (is_next_lane) current = lanes.try_emplace(std::string(reading.lane)).first;
    if (reading.child.empty()) {
      current->second.add(reading);
    } else {
      children.add(reading);
      current->second.series.add_arrival(reading);
    }
    span.include(reading.ts);
  });
  std::vector<Series*> all;
  for (auto& [name, lane] : lanes) {
    lane.series.finish();
    all.push_back(&lane.series);
  }
  DeviceCharts charts;
  charts.children_json = children.finish(max_bytes / 10 * 9);
  max_bytes -= std::min(max_bytes, charts.children_json.size());
  charts.json = thinned_to_fit(all, max_bytes, [&lanes] { return lanes_as_json(lanes); });
  return charts;
}

}  // namespace larder::cli
