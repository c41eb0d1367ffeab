// `larder report`: the data in the page, and what a real browser makes of it.
#include "report/report.hpp"

#include <random>

#include "monitor/field.hpp"
#include "report/charts.hpp"
#include "report/series.hpp"

namespace larder::cli::test {
namespace {

nlohmann::json charts_of(const Field& field, const std::string& device) {
  Snapshot snapshot(field.db());
  return nlohmann::json::parse(read_charts(snapshot, {{device}, ""}, 1000).json);
}

// Readings of each kind, and a range lost.
void play_every_mark(Field& field) {
  const auto minute = [](int n) { return Field::at(new_year + n * minute_ms); };
  field.wait(minute_ms);
  field.send("probe", {1, minute(0), R"({"temp_c":-1.5,"text":"dry"})"});
  field.send("probe", {2, minute(1), R"({"temp_c":2})"});
  field.wait(hour_ms);
  field.send("probe", {3, minute(2), R"({"temp_c":null,"open":true})"});
  field.lose("probe", 4, 5, "evicted");
  field.send("probe", {8, minute(7), R"({"temp_c":3,"gps":{"fix":[7]}})"});
  field.send("probe", {9, minute(8) + R"(,"time":"estimated")", R"({"temp_c":4})"});
  field.send("probe", {1, minute(9), R"({"kind":7,"base64":"AAAA"})", "dd", "radio"});
}

// The page's elements, once its script has run.
std::string as_a_browser_shows(const Field& field) {
  const std::string page = field.path() / "report.html";
  run_report({field.db(), page});
  std::vector<std::string> command{rig::find_program("chromium"),
                                   "--headless",
                                   "--disable-gpu",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--disable-quic",
                                   "--user-data-dir=profile",
                                   "--dump-dom",
                                   page};
  if (::geteuid() == 0) command.emplace_back("--no-sandbox");  // it does not start as root otherwise
  rig::Child browser(field.path(), "chromium", command);
  REQUIRE(browser.wait() == 0);
  const std::string dom = browser.output();
  return dom.substr(0, dom.find("</main>")).substr(dom.find("<title>"));
}

}  // namespace

TEST_CASE("a device's charts hold each key, how each reading arrived, and where the gaps lie") {
  ON_EACH_DATABASE();
  play_every_mark(field);
  const nlohmann::json lanes = charts_of(field, "probe");
  CHECK(lanes.at(0) == nlohmann::json::parse(R"({
      "name":"main","newest":"{\"temp_c\":4}","more_keys":false,"keys":["temp_c","open","gps › fix[0]"],
      "gaps":[[1767225720000,1767225870000,2,"evicted"],[1767225870000,1767226020000,2,""]],
      "points":[[1767225600000,0,1,0,0,-1.5],[60000,0,1,0,0,2],[60000,0,0,1,0,null,1],[300000,0,0,1,0,3,"",7],
                [60000,0,0,0,1,4,"",""]]})"));
  CHECK(lanes.at(1).at("keys").empty());  // an undecoded reading
}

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
  const std::vector<Series::Point>& points = series.finish();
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

TEST_CASE("a browser draws every mark, and shows users' text as text") {
  Field field;
  play_every_mark(field);
  field.send("probe", {10, Field::at(new_year + 9 * minute_ms),
                       R"({"</script><!--<script><i id=key>":1e308,"__proto__":-1e308,"v":"</script><i id=value>"})"});
  const std::string dom = as_a_browser_shows(field);
  for (const char* part :
       {R"(<path class="live")", R"(<path class="backfilled)", R"(<path class="estimated")", R"(<rect class="lost" x=)",
        R"(<rect class="pending" x=)", ">__proto__</bdi>", "&lt;i id=key&gt;</bdi>", "&lt;i id=value&gt;",
        "2 live, 3 backfilled, 1 estimated, 2 lost, 2 pending", "Lane radio"}) {
    CAPTURE(part);
    CHECK(dom.substr(dom.find(R"(id="devices")")).find(part) != std::string::npos);
  }
  CHECK(dom.find("NaN") == std::string::npos);
  CHECK(rig::read_file(field.path() / "report.html").find("<i id=") == std::string::npos);
}

}  // namespace larder::cli::test
