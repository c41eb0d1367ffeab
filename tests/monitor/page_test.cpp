// The report in a real browser: its list of devices, its address, its marks, and users' text.
#include "monitor/page.hpp"

namespace larder::cli::test {

TEST_CASE("the page has the order and the words of status, and names each level") {
  Field field;
  for (const char* device : {"hobo10", "hobo2", "twins"}) field.report(device, R"({"n":1})");
  field.send("twins", {1, Field::at(field.now()), R"({"n":2})"});
  field.lose("hobo10", 2, 2004, "evicted");
  field.lose("hobo2", 2, 2, "torn");
  Page page(field);
  page.go("open=hobo2");
  page.await("$('.advice')");

  const FleetStatus fleet = field.fleet();
  Page::Texts findings;
  for (const DeviceStatus& status : fleet.devices) {
    for (const Finding& finding : status.findings) {
      findings.push_back((finding.level == Level::critical ? "Critical " : "Warning ") + finding.text);
    }
  }
  CHECK(page.texts("summary .name") == Page::Texts{"twins", "hobo10", "hobo2"});
  CHECK(page.texts("summary small") == findings);
  for (const DeviceStatus& status : fleet.devices)
    CHECK(page.text("[data-device=" + status.device.id + "] .presence") == name_of(status.presence));
  CHECK(page.text(".advice li") == fleet.devices.at(2).findings.at(0).advice);
}

TEST_CASE("open rows and zoom outlast a filter and a reload, and the address leads to them") {
  Field field;
  field.wait(100 * hour_ms);
  for (const char* device : {"hobo1", "hobo2", "hobo10"}) {
    send_history(field, device, 1, 100, hour_ms, [](server::Seq seq) { return fmt::format(R"({{"v":{}}})", seq); });
  }
  Page page(field);
  page.go("");
  page.await("$('[data-device=hobo1] canvas')");  // the worst starts open
  page.click("[data-device=hobo1] summary");
  page.click("[data-device=hobo10] summary");
  page.await("$('[data-device=hobo10] canvas')");
  const std::string whole = page.text("[open] .readout");
  page.drag(page.place_in("[open] .graph", 0.3), page.place_in("[open] .graph", 0.5));
  const Page::Texts zoomed_axis = page.texts("[open] .dygraph-axis-label-x");
  const auto is_as_it_was = [&](const Page::Texts& listed) {
    page.await("$('[open] canvas')");
    CHECK(page.texts("summary .name") == listed);
    CHECK(page.texts("[open] .name") == Page::Texts{"hobo10"});
    CHECK(page.texts("[open] .dygraph-axis-label-x") == zoomed_axis);
  };

  page.click("#filter");
  page.press({"2"});
  CHECK(page.texts("summary .name") == Page::Texts{"hobo2"});
  page.press({keys::backspace});
  is_as_it_was({"hobo1", "hobo2", "hobo10"});
  page.press({"o", "1"});
  page.reload();
  is_as_it_was({"hobo1", "hobo10"});
  CHECK(page.text("[open] .readout") != whole);

  const std::string link = page.value_of("location.hash");
  page.go("open=nobody&open=hobo10&zoom.hobo10=9-x");
  page.await("$('[open] canvas')");
  CHECK(page.text("[open] .readout") == whole);
  page.value_of("location.hash = '" + link + "'");
  page.await("$('#filter').value === 'o1'");
  is_as_it_was({"hobo1", "hobo10"});
  CHECK(page.complaints().empty());
}

TEST_CASE("a browser draws every mark, fetches nothing, and shows users' text as text") {
  Field field;
  const auto minute = [](int n) { return Field::at(new_year + n * minute_ms); };
  const std::string key = "</script><!--<script><i id=key>";
  field.wait(minute_ms);
  field.send("probe", {1, minute(0), R"({"temp_c":-1.5,"text":"dry"})"});
  field.send("probe", {2, minute(1), R"({"temp_c":2})"});
  field.wait(hour_ms);
  field.send("probe", {3, minute(2), R"({"temp_c":1,"open":true})"});
  field.lose("probe", 4, 5, "evicted");
  field.send("probe", {8, minute(7), R"({"temp_c":3,"gps":{"fix":[7]}})"});
  field.send("probe", {9, minute(8) + R"(,"time":"estimated")", R"({"temp_c":4})"});
  field.send("probe", {10, minute(9), R"({")" + key + R"(":1,"__proto__":2,"v":"</script><i id=value>"})"});
  field.send("probe", {1, minute(9), R"({"kind":7,"base64":"AAAA"})", "dd", "radio"});

  Page page(field);
  page.open("probe");
  CHECK(page.texts(".lane .cluster") ==
        Page::Texts{"Lane main 2 live, 3 backfilled, 1 estimated", "Lane radio 1 backfilled"});
  CHECK(page.text(".holes .cluster") == "2 holes 2 lost, 2 pending");
  CHECK(page.texts(".key bdi") == Page::Texts{"temp_c", "open", "gps \u203A fix[0]", key, "__proto__"});
  CHECK_THAT(page.text(".lane pre"), Catch::Contains("<i id=value>"));
  CHECK(page.texts("i").empty());
  CHECK(page.value_of("[...new Set($$('.period rect').map((rect) => rect.classList[0]))]") ==
        Page::Texts{"live", "backfilled", "estimated", "pending", "lost"});

  // Each line has its colour on the canvas, and the band of the loss is tinted.
  const auto is_painted = [&page](const char* name) {
    return page.value_of(fmt::format(R"js($$('.panel:first-of-type canvas').some((canvas) => {{
        const wanted = colour('{}').match(/\w\w/g).map((hex) => parseInt(hex, 16));
        const {{ data }} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return data.some((_, i) => i % 4 === 0 && wanted.every((part, j) => Math.abs(data[i + j] - part) < 6));
      }}))js",
                                     name)) == true;
  };
  CHECK(page.complaints().empty());
  for (const char* name : {"live", "backfilled", "estimated", "lost"}) {
    CAPTURE(name);
    CHECK(is_painted(name));
  }
  CHECK_THAT(page.value_of("$('footer pre').textContent"), Catch::Contains("Permission is hereby granted"));
}

}  // namespace larder::cli::test
