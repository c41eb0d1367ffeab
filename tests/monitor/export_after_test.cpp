// `larder export --after`.
#include <nlohmann/json.hpp>
#include <sstream>

#include "monitor/field.hpp"

namespace larder::cli::test {
namespace {

struct Exported {
  std::string readings;  // such as "a1 b2 "
  std::string last_cursor;
};

Exported export_after(const Field& field, const std::string& cursor, const SelectionOptions& selection = {}) {
  const std::string file = field.path() / "after.jsonl";
  run_export({field.db(), "jsonl", file, false, selection, cursor});
  Exported exported;
  std::istringstream lines(rig::read_file(file));
  for (std::string line; std::getline(lines, line);) {
    const auto reading = nlohmann::json::parse(line);
    exported.readings += reading.at("device").get<std::string>() + reading.at("seq").dump() + ' ';
    exported.last_cursor = reading.at("cursor").dump();
  }
  return exported;
}

}  // namespace

TEST_CASE("export after a cursor gives what was stored or corrected since, in the order of the commits") {
  ON_EACH_DATABASE();
  CHECK(export_after(field, "0").readings.empty());
  field.send("b", {2, Field::at(new_year) + R"(,"time":"estimated")"});
  field.send("a", {1, Field::at(new_year)});
  const Exported first = export_after(field, "0");
  CHECK(first.readings == "b2 a1 ");
  CHECK(export_after(field, first.last_cursor).readings.empty());

  field.send("b", {1, Field::at(new_year - day_ms)});
  field.send("a", {1, Field::at(new_year)});
  field.send("b", {2, Field::at(new_year - 5)});
  CHECK(export_after(field, first.last_cursor).readings == "b1 b2 ");
  CHECK(export_after(field, "0").readings == "a1 b1 b2 ");
  CHECK(export_after(field, "0", {{"b"}, "main", "2025-12-31T12:00", ""}).readings == "b2 ");
}

TEST_CASE("export after a cursor leaves out none among readings too large for one page") {
  Field field;
  const std::string values = R"({"a":")" + std::string(3'000'000, 'x') + "\"}";
  for (server::Seq seq = 1; seq <= 5; ++seq) field.send("a", {seq, Field::at(new_year), seq < 5 ? values : "{}"});
  CHECK(export_after(field, "0").readings == "a1 a2 a3 a4 a5 ");
}

TEST_CASE("export refuses a cursor that would make it skip readings, and what it cannot follow") {
  const Field field;
  for (const char* text : {"", "-1", "1e3", "yesterday"})
    CHECK_THROWS_WITH(export_after(field, text), Catch::Contains("is not a cursor."));
  CHECK_THROWS_WITH(export_after(field, "9000000000000000"), Catch::Contains("not a cursor of this database"));
  CHECK_THROWS_WITH(run_export({field.db(), "csv", "", false, {}, "0"}), Catch::Contains("--format jsonl"));
  CHECK_THROWS_WITH(run_export({field.db(), "jsonl", "file", false, {}, "0", true}),
                    Catch::Contains("standard output"));
  CHECK_THROWS_WITH(run_export({larder::test::schema_1_database("sqlite", field), "jsonl", "", false, {}, "0"}),
                    Catch::Contains("upgrades it"));
}

}  // namespace larder::cli::test
