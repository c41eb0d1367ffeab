#include "report/charts.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <map>
#include <nlohmann/json.hpp>

#include "report/columns.hpp"
#include "status/gaps.hpp"
#include "status/loss_reasons.hpp"
#include "status/order.hpp"

namespace larder::cli {
namespace {

struct LaneChart {
  static constexpr size_t max_values = 500'000;  // a year of four keys, every five minutes

  Series series{max_values};
  std::vector<std::string> gaps;
  server::UnixMs newest_ts = 0;
  std::string newest_text;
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

void add_reading(LaneChart& lane, const ReadingView& reading) {
  constexpr size_t shown_bytes = 2000;
  lane.series.add(reading);
  if (reading.ts < lane.newest_ts) return;
  lane.newest_ts = reading.ts;
  lane.newest_text = reading.payload.substr(0, shown_bytes);
  if (reading.payload.size() > shown_bytes) lane.newest_text += "\u2026";
}

std::string deflated_base64(const std::string& text) {
  constexpr int level = 4;  // higher levels take several times as long on digits, and save little
  uLongf size = compressBound(text.size());
  std::vector<Bytef> deflated(size);
  if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), level) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string base64((size + 2) / 3 * 4, '=');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()), deflated.data(), static_cast<int>(size));
  return base64;
}

// "packed" is an object with the gaps and the columns, compressed by zlib, in base64.
std::string lanes_as_json(const LaneCharts& lanes) {
  std::vector<std::string> objects;
  for (const auto& [name, lane] : lanes) {
    std::vector<std::string> keys;
    for (const std::string& key : lane.series.keys()) keys.push_back(as_json_string(key));
    const std::string packed = deflated_base64(
        fmt::format(R"({{"gaps":[{}],{}}})", fmt::join(lane.gaps, ","), series_as_columns(lane.series)));
    objects.push_back(fmt::format(R"({{"name":{},"newest":{},"keys":[{}],"more_keys":{},"thinned":{},"packed":"{}"}})",
                                  as_json_string(name), as_json_string(lane.newest_text), fmt::join(keys, ","),
                                  lane.series.has_more_keys(), lane.series.is_thinned(), packed));
  }
  return fmt::format("[{}]", fmt::join(objects, ","));
}

// Thins the largest lane first, so that a lane of rare alarms keeps each of them.
std::string json_within(LaneCharts& lanes, size_t max_bytes) {
  const auto is_smaller = [](const auto& a, const auto& b) {
    return a.second.series.points().size() < b.second.series.points().size();
  };
  for (;;) {
    std::string json = lanes_as_json(lanes);
    if (json.size() <= max_bytes || lanes.empty()) return json;
    // A thinned point has two values for a reading's one, so keeping more than half saves nothing.
    const double share = std::clamp(static_cast<double>(max_bytes) / static_cast<double>(json.size()), 0.1, 0.5);
    if (!std::max_element(lanes.begin(), lanes.end(), is_smaller)->second.series.shrink(share)) return json;
  }
}

}  // namespace

DeviceCharts read_charts(Snapshot& snapshot, const DeviceStatus& status, Selection selection, size_t max_bytes) {
  DeviceCharts charts;
  const auto include_time = [&charts](server::UnixMs at) {
    charts.first = charts.first == 0 ? at : std::min(charts.first, at);
    charts.last = std::max(charts.last, at);
  };
  LaneCharts lanes(is_before_by_name);
  auto current = lanes.end();
  selection.devices = {status.device.id};
  scan_readings(snapshot, selection, [&](const ReadingView& reading) {
    const bool is_next_lane = current == lanes.end() || current->first != reading.lane;
    if (is_next_lane) current = lanes.try_emplace(std::string(reading.lane)).first;
    add_reading(current->second, reading);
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
  for (auto& [name, lane] : lanes) lane.series.finish();
  charts.json = json_within(lanes, max_bytes);
  return charts;
}

std::string as_json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace larder::cli
