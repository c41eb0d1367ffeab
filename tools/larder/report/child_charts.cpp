#include "report/child_charts.hpp"

#include <fmt/format.h>

#include <larder/server/child_name.hpp>

#include "common/json_string.hpp"
#include "report/columns.hpp"

namespace larder::cli {
namespace {

constexpr size_t max_charted_children = 200;

}  // namespace

ChildCharts::ChildCharts(const DeviceStatus& status, const std::string& only) : status_(status) {
  if (!only.empty()) return;
  for (const ChildStatus& child : status.children) rank_of(child.name);
}

// Nothing once there are too many.
std::optional<size_t> ChildCharts::rank_of(std::string_view child) {
  if (const auto known = ranks_.find(child); known != ranks_.end()) return known->second;
  if (names_.size() == max_charted_children) return std::nullopt;
  names_.emplace_back(child);
  return ranks_[names_.back()] = names_.size() - 1;
}

void ChildCharts::add(const ReadingView& reading) {
  const std::optional<size_t> rank = rank_of(reading.child);
  if (!rank) return;
  const Key key(*rank, reading.lane);
  auto chart = charts_.find(key);
  if (chart == charts_.end()) {
    const auto lane = std::find_if(status_.lanes.begin(), status_.lanes.end(),
                                   [&reading](const server::Lane& one) { return one.name == reading.lane; });
    const server::ChildKeys naming(lane != status_.lanes.end() ? lane->child_key : "");
    // Together they may take the memory of a few lanes.
    const size_t max_values = ChartData::max_values / std::max<size_t>(names_.size() / 4, 1);
    chart = charts_.emplace(key, ChartData{Series(max_values, naming.keys())}).first;
  }
  chart->second.add(reading);
}

std::string ChildCharts::finish(size_t max_bytes) {
  if (charts_.empty()) return "";
  std::vector<Series*> all;
  for (auto& [key, chart] : charts_) {
    chart.series.finish();
    all.push_back(&chart.series);
  }
  std::string json = thinned_to_fit(all, max_bytes, [this] { return packed(); });
  while (json.size() > max_bytes && charts_.size() > 1) {
    const size_t kept = std::max<size_t>(charts_.size() * max_bytes / json.size() * 9 / 10, 1);
    charts_.erase(std::next(charts_.begin(), static_cast<std::ptrdiff_t>(kept)), charts_.end());
    json = packed();
  }
  return json;
}

// All in one, since they are alike and each is small.
std::string ChildCharts::packed() const {
  std::vector<std::string> objects;
  objects.reserve(charts_.size());
  for (const auto& [key, chart] : charts_) {
    objects.push_back(fmt::format(R"({{"child":{},{},{}}})", as_json_string(names_[key.first]),
                                  chart.facts_as_json(key.second), series_as_columns(chart.series)));
  }
  return '"' + deflated_base64(fmt::format("[{}]", fmt::join(objects, ","))) + '"';
}

}  // namespace larder::cli
