// Thinning a lane's readings for the report.
#include "report/series.hpp"

#include <random>

#include "monitor/field.hpp"

namespace larder::cli::test {

TEST_CASE("thinning keeps every reading's count and lies around every value, in any order of time") {
  const auto seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::vector<std::pair<server::UnixMs, int>> readings{{new_year - 9000 * day_ms, 0}};  // a stray, long before
  for (int i = 0; i < 5000; ++i) readings.emplace_back(new_year + i * minute_ms, static_cast<int>(random() % 100'000));
  std::shuffle(readings.begin() + 2500, readings.end(), random);

  Series series(100);
  for (const auto& [ts, value] : readings)
    series.add({"", "", "", 1, ts, "synced", ts, fmt::format(R"({{"v":{}}})", value)});
  series.finish();
  const std::vector<Series::Point>& points = series.points();
  CHECK(points.size() <= 100);
  CHECK(points.size() > 45);
  std::int64_t counted = 0;
  for (const Series::Point& point : points) {
    std::vector<int> values;
    for (const auto& [ts, value] : readings) {
      if (ts >= point.first && ts <= point.last) values.push_back(value);
    }
    REQUIRE(point.arrivals[0] == static_cast<std::int64_t>(values.size()));
    REQUIRE(point.extents.at(0).low == *std::min_element(values.begin(), values.end()));
    REQUIRE(point.extents.at(0).high == *std::max_element(values.begin(), values.end()));
    counted += point.arrivals[0];
  }
  CHECK(counted == 5001);
}

TEST_CASE("a point has the widest bound of its readings, or none if one of them has none") {
  const auto [other_ms, widest_ms] = GENERATE(table<std::optional<std::int64_t>, std::int64_t>(
      {{100, 500}, {90'000, 90'000}, {std::nullopt, Series::no_bound}}));
  Series series(100);
  for (int i = 0; i < 5000; ++i) {
    ReadingView reading{"", "", "", 1, new_year + i * minute_ms, "synced", new_year, R"({"v":1})"};
    reading.ts_error_ms = i == 1 ? other_ms : 500;
    series.add(reading);
  }
  series.finish();
  CHECK(series.points().front().error_ms == widest_ms);
  CHECK(series.points().back().error_ms == 500);
}

TEST_CASE("a reading's own time is not charted as a value") {
  Series series(100);
  for (const char* payload : {R"({{"ts":5,"Timestamp":null,"TIME":{1},"v":1}})", R"({{"time":12,"last_seen":{0}}})",
                              R"({{"rx":{{"at":{0}000,"ts":{1}.5}},"bytes":1700000000}})"}) {
    const std::string text = fmt::format(fmt::runtime(payload), new_year, new_year / 1000);
    series.add({"", "", "", 1, new_year, "synced", new_year, text});
  }
  CHECK(series.keys() == std::vector<std::string>{"v", "time", "bytes"});
}

TEST_CASE("keys past the limit are left out, and the page is told") {
  Series series(100);
  for (int i = 0; i < 40; ++i)
    series.add({"", "", "", 1, new_year + i, "synced", new_year, fmt::format(R"({{"k{}":1}})", i)});
  CHECK(series.keys().size() == Series::max_keys);
  CHECK(series.has_more_keys());
}

TEST_CASE("a key too long to be a title is left out, with all that is under it") {
  const std::string longest(Series::max_key_bytes, 'k');
  Series series(100);
  series.add({"", "", "", 1, new_year, "synced", new_year, fmt::format(R"({{"{0}k":{{"a":1}},"{0}":2}})", longest)});
  CHECK(series.keys() == std::vector{longest});
  CHECK(series.has_more_keys());
}

}  // namespace larder::cli::test
