#include "report/charts.hpp"

#include <fmt/compile.h>

#include <map>
#include <nlohmann/json.hpp>

#include "report/series.hpp"
#include "status/gaps.hpp"

namespace larder::cli {
namespace {

struct LaneChart {
  explicit LaneChart(size_t budget) : series(budget) {}

  Series series;
  std::vector<std::string> gaps;
  server::UnixMs newest_ts = 0;
  std::string newest_text;
};

template <typename Items, typename Append>
void append_json_array(std::string& json, const Items& items, const Append& append) {
  json += '[';
  for (const auto& item : items) {
    append(item);
    json += ',';
  }
  if (json.back() == ',') json.pop_back();
  json += ']';
}

// A number; or two extremes in the order that they came; or null for a gap; or "" where the key was not mentioned.
void append_extent(std::string& json, const Series::Extent& extent) {
  const auto out = std::back_inserter(json);
  if (!extent.has_number()) {
    json += extent.mentioned ? "null" : "\"\"";
  } else if (extent.low == extent.high) {
    fmt::format_to(out, FMT_COMPILE("{}"), extent.low);
  } else {
    const bool rises = extent.low_at <= extent.high_at;
    fmt::format_to(out, FMT_COMPILE("[{},{}]"), rises ? extent.low : extent.high, rises ? extent.high : extent.low);
  }
}

// A point is [ms since the last one began, ms that it spans, live, backfilled, estimated, an extent for each key...].
void append_points(std::string& json, const std::vector<Series::Point>& points) {
  server::UnixMs previous = 0;
  append_json_array(json, points, [&](const Series::Point& point) {
    fmt::format_to(std::back_inserter(json), FMT_COMPILE("[{},{},{},{},{}"), point.first - previous,
                   point.last - point.first, point.arrivals[0], point.arrivals[1], point.arrivals[2]);
    for (const Series::Extent& extent : point.extents) append_extent(json += ',', extent);
    json += ']';
    previous = point.first;
  });
}

// Readings that never arrived have no time, so the seqs between two stored readings share the time between them evenly.
// An end is 0 where no reading bounds it.
std::pair<server::UnixMs, server::UnixMs> place_in_time(const Gap& gap) {
  if (gap.before.seq == 0 || gap.after.seq == 0) return {gap.before.ts, gap.after.ts};
  const auto time_after = [&gap](server::Seq seq) {
    const double share =
        static_cast<double>(seq - gap.before.seq) / static_cast<double>(gap.after.seq - gap.before.seq - 1);
    return gap.before.ts + static_cast<server::UnixMs>(share * static_cast<double>(gap.after.ts - gap.before.ts));
  };
  return std::minmax({time_after(gap.span.range.first - 1), time_after(gap.span.range.last)});
}

void add_gap(LaneChart& lane, const Gap& gap, const Selection& selection) {
  const auto [from, to] = place_in_time(gap);
  if (from >= selection.to || (to != 0 && to < selection.from)) return;
  lane.gaps.push_back(fmt::format("[{},{},{},{}]", from, to, gap.span.range.size(), as_json_string(gap.span.reason)));
}

void add_reading(LaneChart& lane, const ReadingView& reading) {
  constexpr size_t shown_bytes = 2000;
  lane.series.add(reading);
  if (reading.ts < lane.newest_ts) return;
  lane.newest_ts = reading.ts;
  lane.newest_text = reading.payload.substr(0, shown_bytes);
  if (reading.payload.size() > shown_bytes) lane.newest_text += "\u2026";
}

void append_lane(DeviceCharts& charts, const std::string& name, LaneChart& lane) {
  const std::vector<Series::Point>& points = lane.series.finish();
  if (!points.empty()) {
    charts.first = charts.first == 0 ? points.front().first : std::min(charts.first, points.front().first);
    charts.last = std::max(charts.last, points.back().last);
  }
  std::string& json = charts.json;
  json += fmt::format(R"({{"name":{},"newest":{},"more_keys":{},"gaps":[{}],"keys":)", as_json_string(name),
                      as_json_string(lane.newest_text), lane.series.has_more_keys(), fmt::join(lane.gaps, ","));
  append_json_array(json, lane.series.keys(), [&json](const std::string& key) { json += as_json_string(key); });
  append_points(json += R"(,"points":)", points);
  json += '}';
}

}  // namespace

DeviceCharts read_charts(Snapshot& snapshot, const Selection& selection, size_t budget) {
  std::map<std::string, LaneChart, std::less<>> lanes;
  const auto lane_named = [&](std::string_view name) -> LaneChart& {
    const auto found = lanes.find(name);
    return (found != lanes.end() ? found : lanes.emplace(name, budget).first)->second;
  };
  scan_readings(snapshot, selection,
                [&](const ReadingView& reading) { add_reading(lane_named(reading.lane), reading); });
  scan_gaps(snapshot, selection.devices.at(0), [&](const Gap& gap) {
    if (selection.lane.empty() || selection.lane == gap.key.lane) add_gap(lane_named(gap.key.lane), gap, selection);
  });

  DeviceCharts charts{"["};
  for (auto& [name, lane] : lanes) {
    if (charts.json.size() > 1) charts.json += ',';
    append_lane(charts, name, lane);
  }
  charts.json += ']';
  return charts;
}

std::string as_json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace larder::cli
