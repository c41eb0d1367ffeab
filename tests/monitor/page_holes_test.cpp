// The report in a real browser: what it says of holes, and how large it draws them.
#include "coverage/answer.hpp"
#include "monitor/page.hpp"

namespace larder::cli::test {
namespace {

void send_hourly(Field& field, const std::string& device, server::Seq first, server::Seq last) {
  send_history(field, device, first, last, hour_ms, [](server::Seq seq) { return fmt::format(R"({{"v":{}}})", seq); });
}

// Of the width of the lane's chart.
double lost_share(Page& page) { return page.number("box('.plot rect.lost').width / box('.plot .strip').width"); }

}  // namespace

TEST_CASE("readings lost at the start are before the first that is left, and show in the row's strip") {
  Field field;
  field.wait(1500 * hour_ms);
  field.lose("probe", 1, 500, "evicted");
  send_hourly(field, "probe", 501, 1500);  // longer than the strip's month
  field.lose("young", 1, 100, "evicted");
  field.report("young");

  Page page(field);
  page.open("probe");
  CHECK(page.texts(".holes li") ==
        Page::Texts{"Lost: 500 dropped to make room Before 21 Jan 2026 20:00 Lane main, seqs 1 to 500"});
  CHECK(lost_share(page) == Approx(1.0 / 3).margin(0.01));
  page.point_at(page.place_in(".plot rect.lost"));
  CHECK(page.readout() == "Lost: 500 dropped to make room. Before 21 Jan 2026 20:00");
  CHECK(page.texts(".period .earlier").size() == 1);

  page.open("young");
  CHECK(page.number("box('.period rect.lost').width") >= 2);
  CHECK(page.texts(".period .earlier").empty());
}

TEST_CASE("a loss among pruned readings is listed, and not drawn beside the oldest that is left") {
  Field field;
  field.wait(600 * hour_ms);
  send_hourly(field, "probe", 1, 10);
  field.lose("probe", 11, 60, "evicted");
  send_hourly(field, "probe", 61, 500);
  field.lose("probe", 501, 510, "damaged");
  send_hourly(field, "probe", 511, 600);
  larder::test::ask(field.db(), "DELETE FROM readings WHERE seq <= 400");

  Page page(field);
  page.open("probe");
  CHECK_THAT(page.texts(".holes li").at(1), Catch::StartsWith("Lost: 50 dropped to make room Before "));
  CHECK(page.texts(".holes li button") == Page::Texts{"Lost: 10 damaged in its flash"});
  CHECK(page.number("$$('.plot rect.lost').length") == 1);
  CHECK(page.number("$$('.period rect.lost').length") == 1);
  CHECK(page.texts(".period .earlier").size() == 1);
}

TEST_CASE("a small loss ends at the message that declared it, and looks as small as it is") {
  ON_EACH_DATABASE();
  field.wait(200 * hour_ms);
  for (const char* device : {"ended", "resumed", "cut"}) send_hourly(field, device, 1, 200);
  field.wait(3 * hour_ms);
  field.lose("ended", 201, 203, "damaged");
  field.lose("resumed", 201, 203, "damaged");
  field.wait(23 * day_ms);
  field.lose("cut", 201, 201, "torn");
  field.send("cut", {202, Field::at(field.now()), R"({"v":0})"});
  field.send("resumed", {204, Field::at(field.now()), R"({"v":0})"});
  field.lose("resumed", 205, 205, "torn");  // a later loss does not move the earlier one

  Page page(field);
  for (const char* device : {"ended", "resumed"}) {
    page.open(device);
    CHECK_THAT(page.text(".holes"), Catch::Contains("Lost: 3 damaged in its flash Between 9 Jan 2026 07:00 and 11:00"));
    CHECK(lost_share(page) < 0.025);
  }
  page.open("cut");
  CHECK(
      page.texts(".holes li") ==
      Page::Texts{"Lost: 1 cut off by a power failure Between 9 Jan 2026 07:00 and 1 Feb 2026 11:00 Lane main, seq 201",
                  "Silent: no readings Between 9 Jan 2026 07:00 and 1 Feb 2026 11:00 For 23 d"});
  CHECK(lost_share(page) < 0.01);
  CHECK(page.number("box('.period rect.lost').width") < 6);
}

TEST_CASE("each hole is listed with its seqs, even where there is no reading") {
  Field field;
  field.wait(200 * hour_ms);
  for (const char* device : {"probe", "empty"}) {
    field.lose(device, 1, 100, "evicted");
    field.lose(device, 101, 103, "damaged");
    field.lose(device, 104, 104, "frost");
  }
  send_hourly(field, "probe", 105, 150);
  send_hourly(field, "probe", 161, 200);
  for (server::Seq seq = 1; seq <= 20; ++seq)  // a lane that pauses by itself
    field.send("probe", {seq, Field::at(new_year + (seq + (seq <= 10 ? 110 : 160)) * hour_ms), "{}", "bb", "pump"});

  Page page(field);
  const Page::Texts fates{"Lost: 1 frost", "Lost: 3 damaged in its flash", "Lost: 100 dropped to make room"};
  page.open("empty");
  CHECK(page.texts(".holes li > :nth-child(1)") == fates);
  CHECK(page.texts(".holes li > :nth-child(3)") ==
        Page::Texts{"Lane main, seq 104", "Lane main, seqs 101 to 103", "Lane main, seqs 1 to 100"});

  page.open("probe");
  CHECK(page.number("$$('.lane:last-child rect.backfilled').length") == 2);
  CHECK(page.text(".holes li") ==
        "Pending: 10 still on the device Between 7 Jan 2026 05:00 and 16:00 Lane main, seqs 151 to 160");
  for (size_t i = 0; i < fates.size(); ++i) {
    page.click(fmt::format(".holes li:nth-child({}) button", i + 2));
    CHECK_THAT(page.readout(), Catch::Contains(fates[i]));
    const Page::Place place = page.place_in(".cursor");
    page.press({keys::right});
    page.point_at(place);
    CHECK_THAT(page.readout(), Catch::Contains(fates[i]));
  }
  CHECK(page.complaints().empty());
}

TEST_CASE("the page has the holes of coverage, the newest first and whole on a phone, and says if it is partial") {
  Field field;
  field.wait(401 * hour_ms);
  server::Seq seq = 0;
  const auto send_hours = [&](int first, int last) {
    for (int hour = first; hour <= last; ++hour)
      field.send("probe", {++seq, Field::at(new_year + hour * hour_ms), R"({"v":1})"});
  };
  send_hours(0, 20);
  field.refuse("probe", seq, 19, "full");
  send_hours(40, 60);
  send_hours(70, 81);
  for (int hour = 83; hour <= 401; hour += 2) {
    ++seq;
    field.lose("probe", seq, seq, "undeliverable");
    send_hours(hour, hour);
  }
  Snapshot snapshot(field.db());
  const std::vector<Hole> holes = answer_coverage(snapshot, {}, field.now()).devices.at(0).holes;
  REQUIRE(holes.size() == 162);

  Page page(field, phone);
  page.open("probe");
  CHECK(page.value_of("$('#partial').hidden") == true);
  CHECK(page.text(".holes .cluster") == "162 holes 160 lost, 19 refused, silent for 10 h");
  for (const char* kind : {"silent", "refused"})
    CHECK(page.number(fmt::format("$$('.plot rect.{}').length", kind)) == 1);
  page.click(".holes li button");
  page.await("$('.readout').textContent.startsWith('Lost')");
  CHECK(page.readout() ==
        "Lost: 1 given up for room after failing again and again. Between 17 Jan 2026 15:00 and 17:00");
  CHECK(page.value_of("$('.readout').scrollHeight <= $('.readout').clientHeight") == true);
  CHECK(page.value_of("document.documentElement.scrollWidth") <= phone.width);
  page.value_of("($('.holes > button').click(), $('.holes > button').click())");
  const Page::Texts listed = page.texts(".holes li");
  REQUIRE(listed.size() == holes.size());
  for (size_t i = 0; i < holes.size(); ++i)
    CHECK_THAT(listed[holes.size() - 1 - i], Catch::Contains(describe(holes[i])));
  CHECK(listed[160] == "Silent: no readings Between 3 Jan 2026 12:00 and 22:00 For 10 h");
  CHECK(listed[161] == "Refused: 19 refused for lack of room Between 1 Jan 2026 20:00 and 2 Jan 2026 16:00 Lane main");

  page.write(field, {{}, "main", "2026-01-03", "2026-01-04"});
  page.open("probe");
  CHECK_THAT(page.text("#partial"), Catch::StartsWith("This report is partial") &&
                                        Catch::Contains("on lane main from 3 Jan 2026 00:00 before 4 Jan 2026 00:00"));
  CHECK(page.texts(".holes li") == Page::Texts{listed[160]});
  CHECK(page.complaints().empty());
}

}  // namespace larder::cli::test
