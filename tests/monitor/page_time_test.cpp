// The report in a real browser: finding one's way through a long series.
#include "monitor/page.hpp"

namespace larder::cli::test {

TEST_CASE("in a year's series, a day, a date, a reading beside the view and a clicked one are each found") {
  constexpr server::Seq readings = 1460;
  Field field;
  field.wait((readings - 1) * 6 * hour_ms);
  send_history(field, "probe", 1, readings, 6 * hour_ms,
               [](server::Seq seq) { return fmt::format(R"({{"v":{}}})", seq); });
  Page page(field);
  page.open("probe");
  page.click(".bar .buttons button:last-child");
  CHECK(page.text("[aria-pressed=true]") == "24 h");
  CHECK(page.readout() == "30 Dec 2026 18:00 to 31 Dec 2026 18:00");

  CHECK_THAT(page.text(".keys"), Catch::Contains("Page Up") && Catch::Contains("Page Down"));
  const auto time_after_typing = [&page](const std::string& text) {
    page.value_of("$('.date').select(), $('.date').focus()");
    page.type(text);
    page.press({keys::enter});
    return page.text(".time");
  };
  CHECK(time_after_typing("2026-06-15") == "15 Jun 2026 00:00:00");
  page.press({keys::right});
  CHECK(page.text(".time") == "15 Jun 2026 06:00:00");
  CHECK(time_after_typing("2 Mar 2026 11:00") == "2 Mar 2026 12:00:00");
  CHECK(time_after_typing("3/4/2026") == "2 Mar 2026 12:00:00");
  CHECK_THAT(page.value_of("$('.date').validationMessage"), Catch::StartsWith("Type a date"));

  // The mouse passes other readings on its way to the button.
  page.click(".bar .buttons button:first-child");
  page.click(page.place_in(".graph", 0.2));
  const std::string clicked = page.text(".time");
  for (int i = 0; i < 3; ++i) {
    page.point_at(page.place_in(".graph", 0.95));
    REQUIRE(page.text(".time") != clicked);
    page.click("[aria-label='Zoom in']");
    CHECK(page.text(".time") == clicked);
  }

  const server::UnixMs after_400th = new_year + 399 * (6 * hour_ms) + hour_ms;
  for (const auto& [label, value] : {std::pair{"Previous", "400"}, {"Next", "401"}}) {
    page.open("probe", fmt::format("{}-{}", after_400th, after_400th + hour_ms));
    page.click(fmt::format("[aria-label='{} reading']", label));
    CHECK(page.text(".value") == value);
  }
  CHECK(page.complaints().empty());
}

TEST_CASE("a radio sensor's bursts make a line with a scale, and the hour that repeats has two names") {
  constexpr server::UnixMs clocks_go_back = new_year + 297 * day_ms + hour_ms;  // in Europe
  Field field;
  field.wait(298 * day_ms);
  std::vector<std::string> records;
  for (std::int64_t i = 0; i < 300; ++i) {
    const server::UnixMs ts = clocks_go_back + (i / 3 - 50) * 30 * minute_ms + i % 3 * 300;
    records.push_back(fmt::format(R"({{"seq":{},"ts":{},"values":{{"v":{}}}}})", i + 1, ts, i < 150 ? 5.7 : 12.3));
  }
  field.wait(3 * hour_ms);
  field.send_batch("probe", 1, records);
  larder::test::ask(field.db(), "UPDATE readings SET time_quality = 'estimated', ts_error_ms = 150000 WHERE seq = 151");

  Page page(field);
  page.set_zone("Europe/Berlin");
  page.open("probe");
  CHECK(page.texts(".dygraph-axis-label-y") == Page::Texts{"6", "8", "10", "12"});
  const double painted_share = page.number(R"js((({ data, width }) => {
      const columns = new Set();
      data.forEach((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 100 && columns.add((i / 4) % width));
      return columns.size / width;
    })(((canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height))($('.graph canvas'))))js");
  CHECK(painted_share > 0.9);

  page.click(".date");
  page.type("2026-10-25 01:30");
  page.press({keys::enter});
  CHECK(page.text(".time") == "25 Oct 2026 01:30:00");
  const auto time_of_next_burst = [&page] {
    page.press({keys::right, keys::right, keys::right});
    return page.text(".time");
  };
  CHECK(time_of_next_burst() == "25 Oct 2026 02:00:00 CEST");
  CHECK(time_of_next_burst() == "25 Oct 2026 02:30:00 CEST");
  CHECK(time_of_next_burst() == "25 Oct 2026 02:00:00 CET");
  CHECK(page.readout() == "25 Oct 2026 02:00:00 CET \u00B1 3 min, estimated");
  CHECK(time_of_next_burst() == "25 Oct 2026 02:30:00 CET");
  CHECK(time_of_next_burst() == "25 Oct 2026 03:00:00");
  CHECK(page.complaints().empty());
}

}  // namespace larder::cli::test
