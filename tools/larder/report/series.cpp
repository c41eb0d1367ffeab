#include "report/series.hpp"

#include <larder/server/values.hpp>

#include "report/own_time_value.hpp"

namespace larder::cli {

Arrival arrival_of(const ReadingView& reading) {
  if (server::time_quality_named(reading.time_quality) != server::TimeQuality::synced) return Arrival::estimated;
  return reading.received_at - reading.ts <= live_within_ms ? Arrival::live : Arrival::backfilled;
}

void Series::Extent::merge(const Extent& other) {
  if (other.low < low) std::tie(low, low_at) = std::tie(other.low, other.low_at);
  if (other.high > high) std::tie(high, high_at) = std::tie(other.high, other.high_at);
  mentioned = mentioned || other.mentioned;
}

void Series::Point::merge(const Point& other) {
  first = std::min(first, other.first);
  last = std::max(last, other.last);
  error_ms = std::max(error_ms, other.error_ms);
  for (size_t i = 0; i < arrivals.size(); ++i) arrivals[i] += other.arrivals[i];
  extents.resize(std::max(extents.size(), other.extents.size()));
  for (size_t i = 0; i < other.extents.size(); ++i) extents[i].merge(other.extents[i]);
}

void Series::add_arrival(const ReadingView& reading) {
  if (points_.size() > 2 * max_points()) finish();
  if (points_.empty() || !share_slot(points_.back().first, reading.ts)) points_.push_back({reading.ts, reading.ts});
  Point own{reading.ts, reading.ts};
  own.error_ms = reading.ts_error_ms.value_or(no_bound);
  ++own.arrivals[static_cast<size_t>(arrival_of(reading))];
  points_.back().merge(own);
}

void Series::add(const ReadingView& reading) {
  add_arrival(reading);
  // An undecoded reading's `kind` is no measurement.
  const bool undecoded =
      reading.payload.find("base64") != std::string_view::npos && server::is_undecoded(reading.payload);
  likely_key_ = 0;
  if (!undecoded) add_value("", reading.payload, reading.ts, 0);
}

// The receiver has bounded the depth already; this bound is for a payload that came another way.
void Series::add_value(const std::string& path, std::string_view json, server::UnixMs ts, int depth) {
  constexpr int max_depth = 16;
  if (json.empty() || json.front() == '"' || depth > max_depth) return;
  // Each member repeats its path, so a long one would cost the square of the reading's size.
  if (path.size() > max_key_bytes) {
    has_more_keys_ = true;
    return;
  }
  if (json.front() == '{') {
    server::detail::for_each_member(json, [&](std::string_view key, std::string_view value) {
      const std::string name = server::detail::string_in(key).value_or("?");
      if (depth != 0) return add_value(path + " \u203A " + name, value, ts, depth + 1);
      if (is_timestamp_key(name) && value.front() != '{') return;
      if (std::find(left_out_.begin(), left_out_.end(), name) == left_out_.end()) add_value(name, value, ts, 1);
    });
  } else if (json.front() == '[') {
    size_t index = 0;
    server::detail::for_each_element(json, [&](std::string_view value) {
      if (index <= max_keys) add_value(path + '[' + std::to_string(index++) + ']', value, ts, depth + 1);
    });
  } else {
    add_number(path, json, ts);
  }
}

// Null, and a number that no double holds, leave a gap.
void Series::add_number(const std::string& path, std::string_view json, server::UnixMs ts) {
  const auto number = server::detail::parse_as<double>(json == "true" ? "1" : json == "false" ? "0" : json);
  Extent* extent = number && is_time_of_reading(*number, ts) ? nullptr : extent_for(path);
  if (extent == nullptr) return;
  extent->mentioned = true;
  if (number) extent->merge({*number, *number, ts, ts});
}

Series::Extent* Series::extent_for(const std::string& key) {
  size_t index = likely_key_;  // nearly every reading has the keys of the one before, in the same order
  if (index >= keys_.size() || keys_[index] != key) {
    index = static_cast<size_t>(std::find(keys_.begin(), keys_.end(), key) - keys_.begin());
  }
  if (index == max_keys) {
    has_more_keys_ = true;
    return nullptr;
  }
  if (index == keys_.size()) keys_.push_back(key);
  likely_key_ = index + 1;
  std::vector<Extent>& extents = points_.back().extents;
  if (extents.size() <= index) extents.resize(keys_.size());
  return &extents[index];
}

size_t Series::max_points() const { return std::max(few_points, budget_ / std::max<size_t>(keys_.size(), 1)); }

void Series::merge_slots() {
  std::vector<Point> merged;
  for (Point& point : points_) {
    if (!merged.empty() && share_slot(merged.back().first, point.first)) {
      merged.back().merge(point);
    } else {
      merged.push_back(std::move(point));
    }
  }
  points_ = std::move(merged);
}

void Series::finish() {
  const auto is_earlier = [](const Point& a, const Point& b) { return a.first < b.first; };
  if (!std::is_sorted(points_.begin(), points_.end(), is_earlier)) {
    std::stable_sort(points_.begin(), points_.end(), is_earlier);
  }
  for (merge_slots(); points_.size() > max_points(); merge_slots()) ++slot_bits_;
}

bool Series::shrink(double share) {
  if (points_.size() <= few_points) return false;
  budget_ = static_cast<size_t>(share * static_cast<double>(points_.size() * std::max<size_t>(keys_.size(), 1)));
  finish();
  return true;
}

}  // namespace larder::cli
