#include "report/charts.hpp"

#include <fmt/format.h>

#include <map>

#include "common/json_string.hpp"
#include "report/child_charts.hpp"
#include "report/columns.hpp"
#include "status/gaps.hpp"
#include "status/loss_reasons.hpp"
#include "status/order.hpp"

namespace larder::cli {
namespace {

struct LaneChart {
  ChartData data;
  std::vector<std::string> gaps;
};

using LaneCharts = std::map<std::string, LaneChart, decltype(&is_before_by_name)>;

// The latest time at which a gap's readings can have been taken: before the next stored one, and before the message
// that told of them. Where the database has no time for that message, it was no later than the stream's last batch,
// nor for a loss than the lane's last declared one.
server::UnixMs latest_time_of(const Gap& gap, const std::vector<server::Lane>& lanes) {
  server::UnixMs told_at = gap.stream_heard_at;
  for (const server::Lane& lane : lanes) {
    const bool has_declared_it = lane.name == gap.key.lane && !gap.span.awaited() && lane.lost_at != 0;
    if (has_declared_it) told_at = std::min(told_at, lane.lost_at);
  }
  if (gap.span.declared_at != 0) told_at = std::min(told_at, gap.span.declared_at);
  if (gap.after.seq == 0) return std::max(told_at, gap.before.ts);
  // A message cannot be older than the reading before it, unless the two clocks disagree.
  return told_at < gap.before.ts ? gap.after.ts : std::min(told_at, gap.after.ts);
}

// `from` is 0 if no stored reading is before the gap, and "next_seq" if none is after it.
std::string gap_as_json(const Gap& gap, server::UnixMs from, server::UnixMs to) {
  return fmt::format(
      R"({{"stream":{},"first_seq":{},"last_seq":{},"next_seq":{},"reason":{},"cause":{},"from":{},"to":{}}})",
      as_json_string(gap.key.stream), gap.span.range.first, gap.span.range.last, gap.after.seq,
      as_json_string(gap.span.reason), as_json_string(explain_loss(gap.span.reason).cause), from, to);
}

// "packed" is an object with the gaps and the columns, compressed by zlib, in base64.
std::string lanes_as_json(const LaneCharts& lanes) {
  std::vector<std::string> objects;
  for (const auto& [name, lane] : lanes) {
    const std::string packed = deflated_base64(
        fmt::format(R"({{"gaps":[{}],{}}})", fmt::join(lane.gaps, ","), series_as_columns(lane.data.series)));
    objects.push_back(fmt::format(R"({{{},"packed":"{}"}})", lane.data.facts_as_json(name), packed));
  }
  return fmt::format("[{}]", fmt::join(objects, ","));
}

}  // namespace

DeviceCharts read_charts(Snapshot& snapshot, const DeviceStatus& status, Selection selection, size_t max_bytes) {
  DeviceCharts charts;
  const auto include_time = [&charts](server::UnixMs at) {
    charts.first = charts.first == 0 ? at : std::min(charts.first, at);
    charts.last = std::max(charts.last, at);
  };
  LaneCharts lanes(is_before_by_name);
  ChildCharts children(status, selection.child);
  auto current = lanes.end();
  selection.devices = {status.device.id};
  scan_readings(snapshot, selection, [&](const ReadingView& reading) {
    const bool is_next_lane = current == lanes.end() || current->first != reading.lane;
    if (is_next_lane) current = lanes.try_emplace(std::string(reading.lane)).first;
    if (reading.child.empty()) {
      current->second.data.add(reading);
    } else {
      children.add(reading);
      current->second.data.series.add_arrival(reading);
    }
    include_time(reading.ts);
  });
  scan_gaps(snapshot, status.device.id, [&](const Gap& gap) {
    const server::UnixMs latest = latest_time_of(gap, status.lanes);
    const auto [from, to] = std::minmax(gap.before.ts, latest);
    if (!selection.lane.empty() && selection.lane != gap.key.lane) return;
    if (from >= selection.to || to < selection.from) return;
    lanes[gap.key.lane].gaps.push_back(gap_as_json(gap, from, to));
    include_time(std::clamp(from != 0 ? from : to, selection.from, selection.to));
  });
  std::vector<Series*> all;
  for (auto& [name, lane] : lanes) {
    lane.data.series.finish();
    all.push_back(&lane.data.series);
  }
  charts.children_json = children.finish(max_bytes / 10 * 9);
  max_bytes -= std::min(max_bytes, charts.children_json.size());
  charts.json = thinned_to_fit(all, max_bytes, [&lanes] { return lanes_as_json(lanes); });
  return charts;
}

}  // namespace larder::cli
