// `larder export`, and the files that it and `larder report` write.
#include "export/csv_cells.hpp"
#include "export/csv_table.hpp"
#include "export/times.hpp"
#include "monitor/field.hpp"

namespace larder::cli::test {

TEST_CASE("a cell is neither run nor rounded by a spreadsheet") {
  const auto [json, cell] = GENERATE(table<std::string, std::string>({
      {"-3.5", "-3.5"},
      {"55.0", "55.0"},
      {"-2e-3", "-2e-3"},
      {"0.30000000000000004", "0.30000000000000004"},
      {"-999999999999999", "-999999999999999"},
      {"9007199254740993", "'9007199254740993"},
      {"-9223372036854775808", "'-9223372036854775808"},
      {"-1e999", "'-1e999"},
      {"true", "true"},
      {"null", ""},
      {R"("")", R"("")"},
      {R"("=1+1")", "'=1+1"},
      {R"("\u003d1+1")", "'=1+1"},
      {R"("+1")", "'+1"},
      {R"("-A1")", "'-A1"},
      {R"("@home")", "'@home"},
      {R"(" =1")", "' =1"},
      {R"("\t=1")", "\"'\t=1\""},
      {R"("＝1")", "'＝1"},
      {R"("'tis")", "''tis"},
      {R"("a;=1; \"-b\n+c=d")", "\"a;'=1; \"\"'-b\n'+c=d\""},
      {"[1,\n-2]", R"("[1, -2]")"},
      {R"("007")", "'007"},
      {R"("12e4")", "'12e4"},
      {R"("42")", "42"},
      {R"("infinity")", "infinity"},
      {R"("土壌 \"wet\", very\n")", "\"土壌 \"\"wet\"\", very\n\""},
      {R"("a\u0000b")", R"("a\u0000b")"},
      {R"({"a":[1,-2]})", R"("{""a"":[1,-2]}")"},
  }));
  std::string line;
  append_value_cell(line, json);
  CHECK(line == cell);
}

TEST_CASE("CSV has a column for each key, whenever it first appears") {
  ON_EACH_DATABASE();
  CHECK(field.exported("csv") == "device,lane,stream,seq,ts,time_utc,time_quality,received_at\n");
  field.wait(1500);
  field.report("-A1", R"({"temp_c":-3.5,"ts":1,"values.ts":2})");
  field.report("probe", R"({"=x":null,"\u0074emp_c":4,"temp_c":5})");
  CHECK(field.exported("csv") ==
        "device,lane,stream,seq,ts,time_utc,time_quality,received_at,temp_c,values.ts.2,values.ts,'=x,values.temp_c\n"
        "'-A1,main,aa,1,1767225601500,2026-01-01 00:00:01.500,synced,1767225601500,-3.5,1,2,,\n"
        "probe,main,aa,1,1767225601500,2026-01-01 00:00:01.500,synced,1767225601500,4,,,,5\n");
}

TEST_CASE("a value is in its key's column, however the keys change from one reading to the next") {
  CsvTable table;
  for (const char* values :
       {R"({"a":1,"b":2})", R"({"a":3})", R"({"a":4,"b":5})", R"({"b":6,"b":7})", R"({"a":8,"b":9})"})
    table.learn({"d", "main", "s", 1, 0, "synced", 0, values});
  std::string cells;
  REQUIRE(table.write_kept_rows([&cells](std::string_view row) { cells += row.substr(row.find("synced,0,") + 9); }));
  CHECK(cells == "1,2,\n3,,\n4,5,\n,6,7\n8,9,\n");
}

TEST_CASE("CSV rows are the same whether they were kept from the first reading or need a second") {
  const std::vector<ReadingView> readings{{"a", "main", "s", 1, 1000, "synced", 5, R"({"x":1.5})"},
                                          {"a", "main", "s", 2, 2000, "received", 6, R"({"y":"p,q"})", 7},
                                          {"a", "main", "s", 3, 3000, "synced", 8, R"({"z":true,"x":2})"}};
  const size_t room = GENERATE(0U, 150U, 1000U);
  CsvTable table(room);
  for (const ReadingView& reading : readings) table.learn(reading);
  std::string rows;
  const bool were_kept = table.write_kept_rows([&rows](std::string_view row) { rows += row; });
  CHECK(were_kept == (room == 1000));
  for (size_t i = 0; !were_kept && i < readings.size(); ++i) table.append_row(rows, readings[i]);
  CHECK(rows ==
        "a,main,s,1,1000,1970-01-01 00:00:01.000,synced,5,1.5,,,\n"
        "a,main,s,2,2000,1970-01-01 00:00:02.000,received,6,,\"p,q\",,7\n"
        "a,main,s,3,3000,1970-01-01 00:00:03.000,synced,8,2,,true,\n");
}

TEST_CASE("JSON Lines keep the values byte for byte, on one line") {
  ON_EACH_DATABASE();
  const std::string values = R"({ "n":18446744073709551615,"n":55.0,"big":1e999,"text":"\u0000\n\u00e9土" })";
  field.report("probe", values);
  field.report("probe", "{\r\n\"a\":1}");
  const std::string line =
      R"({{"device":"probe","lane":"main","stream":"aa","seq":{},"ts":1767225600000,"time_quality":"synced",)"
      R"("received_at":1767225600000,"values":{}}})"
      "\n";
  CHECK(field.exported("jsonl") == fmt::format(line, 1, values) + fmt::format(line, 2, R"({  "a":1})"));
}

TEST_CASE("export shows the device's time where ts is another") {
  ON_EACH_DATABASE();
  field.report("a", R"({"device_ts":1})");
  field.send("b", {1, Field::at(0), R"({"n":2})"});
  CHECK(field.exported("csv") ==
        "device,lane,stream,seq,ts,time_utc,time_quality,received_at,values.device_ts,n,device_ts\n"
        "a,main,aa,1,1767225600000,2026-01-01 00:00:00.000,synced,1767225600000,1,,\n"
        "b,main,aa,1,1767225600000,2026-01-01 00:00:00.000,received,1767225600000,,2,0\n");
  CHECK_THAT(field.exported("jsonl"),
             Catch::Contains(R"("received_at":1767225600000,"values":{"device_ts":1}})") &&
                 Catch::Contains(R"("received_at":1767225600000,"device_ts":0,"values":{"n":2}})"));
}

TEST_CASE("export selects by device, lane and time") {
  ON_EACH_DATABASE();
  for (server::Seq hour = 1; hour <= 3; ++hour) {
    field.wait(hour_ms);
    for (const char* device : {"a", "b", "c"}) field.report(device);
    field.send("a", {hour, Field::at(field.now()), R"({"rssi":-70})", "dd", "radio"});
  }
  const auto lines = [&field](const SelectionOptions& selection) {
    const std::string text = field.exported("jsonl", selection);
    return std::count(text.begin(), text.end(), '\n');
  };
  CHECK(lines({}) == 12);
  CHECK(lines({{"c", "b", "c"}, "", "", ""}) == 6);
  CHECK(lines({{}, "radio", "", ""}) == 3);
  CHECK(lines({{"a"}, "main", "2026-01-01T02:00", "2026-01-01T03:00"}) == 1);
  CHECK_THAT(field.exported("csv", {{}, "main", "", ""}), !Catch::Contains("rssi"));
  CHECK(failure_of([&] { lines({{"d"}, "", "", ""}); }) == EX_DATAERR);
  CHECK(failure_of([&] { lines({{}, "mian", "", ""}); }) == EX_DATAERR);
  CHECK(failure_of([&] { lines({{}, "", "2026-01-02", "2026-01-01"}); }) == EX_USAGE);
}

TEST_CASE("a time is read in each usual form, and never guessed") {
  const auto time = [](const char* text) { return parse_time("--from", text, new_year + 2 * day_ms); };
  for (const char* text : {"2026-01-01", "2026-01-01T00:00", "2026-01-01 00:00:00.000", "2026-01-01T00:00:00Z",
                           "2026-01-01T05:30+05:30", "2025-12-31T19:00:00-0500", "1767225600000", "2d", "48h"}) {
    CAPTURE(text);
    CHECK(time(text) == new_year);
  }
  CHECK(time("2026-01-01T00:00:01.5Z") == new_year + 1500);
  for (const char* text : {"1767225600", "20260101", "01/02/2026", "01-02-26", "2026-02-30", "2026-01-01T", "2 days"}) {
    CAPTURE(text);
    CHECK(failure_of([&] { time(text); }) == EX_USAGE);
  }
}

TEST_CASE("months and years go by the calendar") {
  const auto before = [](const char* age, const char* now) {
    return parse_time("--from", age, parse_time("", now, 0));
  };
  CHECK(before("1y", "2028-06-01T10:00") == parse_time("", "2027-06-01T10:00", 0));
  CHECK(before("13mo", "2028-03-31") == parse_time("", "2027-02-28", 0));
  CHECK(before("2w", "2028-03-01") == parse_time("", "2028-02-16", 0));
  CHECK(before("15m", "2028-03-01T00:15") == parse_time("", "2028-03-01", 0));
}

TEST_CASE("the output replaces no database, by any of its names") {
  Field field;
  field.report("probe");
  const std::filesystem::path& folder = field.path();
  std::filesystem::create_symlink("larder.db", folder / "link.html");
  std::filesystem::create_hard_link(field.db(), folder / "hard.html");
  open_store(folder / "other.db", Access::write);
  for (const char* name : {"larder.db", "./larder.db-wal", "larder.db-shm", "larder.db-reserve", "link.html",
                           "hard.html", "other.db", ".", "no/such"}) {
    CAPTURE(name);
    CHECK(failure_of([&] { run_export({field.db(), "csv", folder / name}); }) == EX_CANTCREAT);
  }
  CHECK(field.fleet().total.stored == 1);
}

TEST_CASE("an export that fails leaves the earlier file as it was, and nothing beside it") {
  Field field;
  std::string many_keys = "{";
  for (int i = 0; i <= 16'000; ++i) many_keys += fmt::format(R"("k{}":0,)", i);
  many_keys.back() = '}';
  field.report("probe", many_keys);
  const std::filesystem::path folder = field.path() / "out";
  std::filesystem::create_directory(folder);
  rig::write_file(folder / "data.csv", "earlier");

  CHECK(failure_of([&] { run_export({field.db(), "csv", folder / "data.csv"}); }) == EX_DATAERR);
  CHECK(rig::read_file(folder / "data.csv") == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
  CHECK(failure_of([&] { run_export({field.db(), "jsonl", "/dev/full"}); }) == EX_IOERR);
}

}  // namespace larder::cli::test
