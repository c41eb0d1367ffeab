// The report in a real browser: what it says of missing readings, and how large it draws them.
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
  CHECK(page.texts(".gaps li") == Page::Texts{"Seqs 1 to 500 500 lost: dropped to make room Before 21 Jan 2026 20:00"});
  CHECK(lost_share(page) == Approx(1.0 / 3).margin(0.01));
  page.point_at(page.place_in(".plot rect.lost"));
  CHECK(page.readout() == "Seqs 1 to 500, 500 lost: dropped to make room. Before 21 Jan 2026 20:00");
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
  CHECK_THAT(page.text(".gaps li"), Catch::StartsWith("Seqs 11 to 60 50 lost: dropped to make room Before "));
  CHECK(page.texts(".gaps button") == Page::Texts{"Seqs 501 to 510"});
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
    CHECK(page.text(".gaps li") == "Seqs 201 to 203 3 lost: damaged in its flash Between 9 Jan 2026 07:00 and 11:00");
    CHECK(lost_share(page) < 0.025);
  }
  page.open("cut");
  CHECK(page.text(".gaps li") ==
        "Seq 201 1 lost: cut off by a power failure Between 9 Jan 2026 07:00 and 1 Feb 2026 11:00");
  CHECK(lost_share(page) < 0.01);
  CHECK(page.number("box('.period rect.lost').width") < 6);
}

TEST_CASE("each gap is listed with its seqs, even where there is no reading") {
  Field field;
  field.wait(200 * hour_ms);
  for (const char* device : {"probe", "empty"}) {
    field.lose(device, 1, 100, "evicted");
    field.lose(device, 101, 103, "damaged");
    field.lose(device, 104, 104, "frost");
  }
  send_hourly(field, "probe", 105, 150);
  send_hourly(field, "probe", 161, 200);
  for (server::Seq seq = 1; seq <= 61; seq += 2) send_hourly(field, "holes", seq, seq);

  Page page(field);
  const Page::Texts fates{"100 lost: dropped to make room", "3 lost: damaged in its flash", "1 lost: frost"};
  page.open("empty");
  CHECK(page.texts(".gaps li > :nth-child(1)") == Page::Texts{"Seqs 1 to 100", "Seqs 101 to 103", "Seq 104"});
  CHECK(page.texts(".gaps li > :nth-child(2)") == fates);

  page.open("probe");
  CHECK(page.texts(".gaps li").at(3) ==
        "Seqs 151 to 160 10 pending: still on the device Between 7 Jan 2026 05:00 and 16:00");
  for (size_t i = 0; i < fates.size(); ++i) {
    page.click(fmt::format(".gaps li:nth-child({}) button", i + 1));
    CHECK_THAT(page.readout(), Catch::Contains(fates[i]));
    const Page::Place place = page.place_in(".cursor");
    page.press({keys::right});
    page.point_at(place);
    CHECK_THAT(page.readout(), Catch::Contains(fates[i]));
  }

  page.open("holes");
  page.click(".gaps + button");
  CHECK(page.texts(".gaps li").size() == 30);
  CHECK(page.complaints().empty());
}

}  // namespace larder::cli::test
