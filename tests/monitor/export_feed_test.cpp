// What `larder export` has for other systems: losses, a consumer's place, InfluxDB's lines and raw CSV.
#include <nlohmann/json.hpp>

#include "export/influx_lines.hpp"
#include "monitor/field.hpp"

namespace larder::cli::test {
namespace {

using larder::test::ask;

ExportOptions feed_options(const Field& field, const std::string& format, const std::string& consumer = "") {
  ExportOptions options{field.db(), format, field.path() / "feed"};
  options.consumer = consumer;
  return options;
}

std::string fed(const ExportOptions& options) {
  REQUIRE(run_export(options) == 0);
  return rig::read_file(options.out);
}

void ack_for(const Field& field, const std::string& consumer, const std::string& cursor) {
  ExportOptions options = feed_options(field, "csv", consumer);
  options.ack = cursor;
  run_export(options);
}

// Those after Larder's own.
std::string influx_fields_of(const std::string& values) {
  const std::string line = influx_lines({1, {"d", "main", "s"}, {3, 5, server::TimeQuality::synced, 7, values}});
  const std::string opening = R"(readings,device=d,lane=main,stream=s seq=3i,time_quality="synced",received_at=7i)";
  const std::string end = " 5000003\n";
  REQUIRE_THAT(line, Catch::StartsWith(opening) && Catch::EndsWith(end));
  return line.substr(opening.size(), line.size() - opening.size() - end.size());
}

}  // namespace

TEST_CASE("export has losses only for a consumer that asks for them") {
  ON_EACH_DATABASE();
  field.lose("a", 1, 4, "evicted");
  field.report("b");
  ExportOptions options = feed_options(field, "jsonl", "c");
  CHECK(nlohmann::json::parse(fed(options)).at("device") == "b");
  options.losses = true;
  options.selection.devices = {"a"};
  CHECK(fed(options) == fmt::format(R"({{"device":"a","lane":"main","stream":"aa","id":"loss/1","kind":"loss",)"
                                    R"("reason":"evicted","first_seq":1,"last_seq":4,"count":4,"reported_at":{},)"
                                    "\"cursor\":{}}}\n",
                                    new_year, ask(field.db(), "SELECT cursor FROM missing_by_cursor")));
  options.db = larder::test::old_database(2, "sqlite", field);
  CHECK_THROWS_WITH(run_export(options), Catch::Contains("--losses needs a newer schema"));
}

TEST_CASE("a consumer resumes at the last cursor that it has named, and not after what was only written") {
  ON_EACH_DATABASE();
  field.report("a");
  const ExportOptions options = feed_options(field, "jsonl", "warehouse");
  const std::string first = fed(options);
  CHECK(fed(options) == first);
  const std::string cursor = nlohmann::json::parse(first).at("cursor").dump();
  ack_for(field, "warehouse", cursor);
  CHECK(fed(options).empty());
  field.report("a");
  CHECK(nlohmann::json::parse(fed(options)).at("seq") == 2);

  CHECK_THROWS_WITH(ack_for(field, "wherehouse", cursor), Catch::Contains("no consumer named"));
  CHECK_THROWS_WITH(ack_for(field, "warehouse", ""), Catch::Contains("is not a cursor"));
  CHECK_THROWS_WITH(ack_for(field, "warehouse", "9000000000000000"), Catch::Contains("not a cursor of this database"));
  CHECK(ask(field.db(), "SELECT name, cursor FROM larder_consumers") == "warehouse|" + cursor);
}

TEST_CASE("InfluxDB's lines delete each earlier point of a reading, and keep undated readings apart") {
  ON_EACH_DATABASE();
  for (const server::UnixMs ts : {new_year - 2000, new_year - 1000, new_year})
    field.send("a", {1, Field::at(ts) + R"(,"time":"revised")"});
  CHECK_THAT(fed(feed_options(field, "jsonl", "c")),
             Catch::Contains(R"("replaced_ts":[1767225598000,1767225599000],)"));
  field.send_batch("a", 2, {R"({"seq":2,"values":{}})", R"({"seq":3,"values":{}})"});
  field.lose("a", 4, 5, "torn");
  CHECK(fed(feed_options(field, "influx")) ==
        R"(# DELETE FROM readings WHERE device='a' AND lane='main' AND stream='aa' AND time=1767225598000000001;
# DELETE FROM readings WHERE device='a' AND lane='main' AND stream='aa' AND time=1767225599000000001;
readings,device=a,lane=main,stream=aa seq=1i,time_quality="estimated",received_at=1767225600000i 1767225600000000001
readings,device=a,lane=main,stream=aa seq=2i,time_quality="received",received_at=1767225600000i 1767225600000000002
readings,device=a,lane=main,stream=aa seq=3i,time_quality="received",received_at=1767225600000i 1767225600000000003
losses,device=a,lane=main,stream=aa reason="torn",first_seq=4i,last_seq=5i,count=2i 1767225600000000004
# cursor )" +
            ask(field.db(), "SELECT cursor FROM missing_by_cursor") + '\n');
}

TEST_CASE("no value can change a field's type in InfluxDB, take one of Larder's names, or start a line") {
  CHECK(influx_fields_of(R"({"a":55,"b":true,"c":null,"d":{"e":[1.5]},"f":[]})") == ",a=55,b=1,d.e.0=1.5");
  CHECK(influx_fields_of(R"({"a":"55","a_text":1,"big":1e999})") == R"(,a_text="55",a_text_=1,big_text="1e999")");
  CHECK(influx_fields_of(R"({"time":1,"seq":2,"_field":3,"":4})") ==
        ",values.time=1,values.seq=2,values._field=3,values.=4");
  CHECK(influx_fields_of(R"({"a b,c=\"\\\n":"\"\\\n# DELETE"})") == R"(,a\ b\,c\=%22%5C%0A_text="\"\\\\n# DELETE")");
  CHECK(influx_fields_of(R"({"a":1,"b":")" + std::string(64'000, 'x') + "\"}") == ",too_large=1");
}

TEST_CASE("no two fields of a line for InfluxDB have one name") {
  CHECK(influx_fields_of(R"({"a.b":1,"a":{"b":2}})") == ",a.b=1,a.b_=2");
  CHECK(influx_fields_of(R"({"a.b":"x","a":{"b":"y"}})") == R"(,a.b_text="x",a.b__text="y")");
  CHECK(influx_fields_of(R"({"s_text":1,"s_text_":2})") == ",s_text_=1,s_text__=2");
  CHECK(influx_fields_of(R"({"time":1,"values":{"time":2}})") == ",values.time=1,values.time_=2");
  CHECK(influx_fields_of(R"({"\"":1,"%22":2})") == ",%22=1,%22_=2");
}

TEST_CASE("raw CSV has no apostrophes, and the default keeps them") {
  Field field;
  field.report("0042", R"({"=k":"=1;+2","id":12345678901234567890})");
  ExportOptions options = feed_options(field, "csv");
  CHECK_THAT(fed(options), Catch::Contains("\n'0042,"));
  options.raw = true;
  CHECK_THAT(fed(options), Catch::Contains(",=k,id\n0042,") && Catch::EndsWith(",\"=1;+2\",12345678901234567890\n"));
}

TEST_CASE("the guide's query for a dashboard runs on either database") {
  ON_EACH_DATABASE();
  field.report("a", R"({"temp_c":11.7})");
  field.wait(1);
  field.report("a", R"({"note":"\u0000 \\u0000","temp_c":"none"})");
  const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/guide.md");
  const size_t start = page.find("SELECT time,");
  CHECK_THAT(ask(field.db(), page.substr(start, page.find('"', start) - start)),
             Catch::Contains("|a|11.7|synced\n") && Catch::EndsWith("|a|none|synced"));
}

}  // namespace larder::cli::test
