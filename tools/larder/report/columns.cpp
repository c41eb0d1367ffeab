#include "report/columns.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "coverage/silences.hpp"

namespace larder::cli {
namespace {

using SeriesPoints = std::vector<Series::Point>;

void append_integer(std::string& json, std::int64_t number) {
  const fmt::format_int digits(number);
  json.append(digits.data(), digits.size());
}

template <typename Append>
void append_column(std::string& json, std::string_view name, const SeriesPoints& points, const Append& append) {
  json += fmt::format(R"("{}":[)", name);
  for (const Series::Point& point : points) {
    if (&point != points.data()) json += ',';
    append(point);
  }
  json += ']';
}

Series::Extent extent_in(const Series::Point& point, size_t key) {
  return key < point.extents.size() ? point.extents[key] : Series::Extent{};
}

// The least power of ten that makes all of a key's numbers whole, so that dividing gives each back exactly; or 0.
double scale_of(const SeriesPoints& points, size_t key) {
  constexpr double largest_whole = 1e15;  // a double holds the difference of two of these exactly
  for (const double scale : {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}) {
    const auto survives = [scale](double number) {
      return std::abs(number * scale) < largest_whole && std::round(number * scale) / scale == number;
    };
    const auto fits = [&](const Series::Point& point) {
      const Series::Extent extent = extent_in(point, key);
      return !extent.has_number() || (survives(extent.low) && survives(extent.high));
    };
    if (std::all_of(points.begin(), points.end(), fits)) return scale;
  }
  return 0;
}

void append_values(std::string& json, const SeriesPoints& points, size_t key, double scale, bool later) {
  std::int64_t previous = 0;
  append_column(json, later ? "later_values" : "values", points, [&](const Series::Point& point) {
    const Series::Extent extent = extent_in(point, key);
    const double number = (extent.low_at <= extent.high_at) == later ? extent.high : extent.low;
    if (!extent.has_number()) {
      json += extent.mentioned ? "null" : R"("")";
    } else if (scale == 0) {
      fmt::format_to(std::back_inserter(json), "{}", number);
    } else {
      const std::int64_t whole = std::llround(number * scale);
      append_integer(json, whole - std::exchange(previous, whole));
    }
  });
}

// One lane may pause while the others go on. That is no hole of the device, but a line must not cross it.
std::set<server::UnixMs> ends_of_pauses(const SeriesPoints& points) {
  Silences silences(server::day_ms, false);
  for (const Series::Point& point : points) silences.add(point.first);
  std::set<server::UnixMs> ends;
  for (const Silence& silence : silences.finish()) ends.insert(silence.to);
  return ends;
}

}  // namespace

std::string series_as_columns(const Series& series) {
  const SeriesPoints& points = series.points();
  std::string json;
  const auto add_integers = [&](std::string_view name, const auto& number_of) {
    append_column(json, name, points, [&](const Series::Point& point) { append_integer(json, number_of(point)); });
    json += ',';
  };
  server::UnixMs previous = 0;
  add_integers("first", [&](const Series::Point& point) { return point.first - std::exchange(previous, point.first); });
  add_integers("span", [](const Series::Point& point) { return point.last - point.first; });
  std::set<server::UnixMs> ends = ends_of_pauses(points);
  add_integers("after_pause",
               [&ends](const Series::Point& point) { return static_cast<int>(ends.erase(point.first)); });
  // Rounded up, so that the column packs well. 0 is no bound.
  add_integers("error_s", [](const Series::Point& point) {
    return point.error_ms == Series::no_bound ? 0 : point.error_ms / 1000 + 1;
  });
  constexpr std::array arrivals{"live", "backfilled", "estimated"};
  for (size_t i = 0; i < arrivals.size(); ++i) {
    add_integers(arrivals[i], [i](const Series::Point& point) { return point.arrivals[i]; });
  }

  json += R"("by_key":[)";
  for (size_t key = 0; key < series.keys().size(); ++key) {
    const double scale = scale_of(points, key);
    json += fmt::format(R"({}{{"scale":{},)", key == 0 ? "" : ",", scale);
    append_values(json, points, key, scale, false);
    if (series.is_thinned()) append_values(json += ',', points, key, scale, true);
    json += '}';
  }
  json += ']';
  return json;
}

}  // namespace larder::cli
