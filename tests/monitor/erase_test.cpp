// `larder prune --device`.
#include <iterator>
#include <sstream>

#include "monitor/field.hpp"
#include "prune/prune.hpp"

namespace larder::cli::test {
namespace {

using larder::test::ask;

PruneOptions erasing(const Field& field, std::vector<std::string> devices, bool dry_run = false) {
  return {field.db(), "", dry_run, false, std::move(devices)};
}

// From the catalogue, so that no new table can be missing.
std::vector<std::string> tables_with_devices(const std::string& db) {
  std::istringstream names(
      ask(db, is_postgres_url(db)
                  ? "SELECT table_name FROM information_schema.columns JOIN pg_tables ON tablename = table_name "
                    "AND schemaname = table_schema WHERE column_name = 'device' AND table_schema = current_schema"
                  : "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c "
                    "WHERE c.name = 'device' AND (t.type = 'table' OR t.name = 'readings')"));
  return {std::istream_iterator<std::string>(names), {}};
}

// A row with a number in each other column, unless the device has one already.
void give_every_table_a_row(const std::string& db, const std::string& device) {
  for (const std::string& table : tables_with_devices(db)) {
    if (!ask(db, fmt::format("SELECT 1 FROM {} WHERE device = '{}'", table, device)).empty()) continue;
    const std::string value =
        fmt::format("CASE name WHEN 'device' THEN '''{}''' ELSE '''{}''' END", device, device.size());
    const std::string values = ask(
        db, is_postgres_url(db)
                ? fmt::format("SELECT string_agg({}, ',' ORDER BY attnum) FROM (SELECT attname AS name, attnum FROM "
                              "pg_attribute WHERE attrelid = '{}'::regclass AND attnum > 0) columns",
                              value, table)
                : fmt::format("SELECT group_concat({}) FROM pragma_table_info('{}')", value, table));
    ask(db, fmt::format("INSERT INTO {} VALUES ({})", table, values));
  }
}

std::string rows_of_device(const std::string& db, const std::string& device) {
  std::string text;
  for (const std::string& table : tables_with_devices(db))
    text += ask(db, fmt::format("SELECT '{0}', * FROM {0} WHERE device = '{1}'", table, device));
  return text;
}

}  // namespace

TEST_CASE("an erased device is in no table, though a consumer is behind, and the others are as they were") {
  ON_EACH_DATABASE();
  std::vector<std::string> records;
  for (int seq = 1; seq <= 1200; ++seq) records.push_back(fmt::format(R"({{"seq":{},"values":{{"secret":1}}}})", seq));
  field.send_batch("customer", 1, records);
  field.lose("customer", 1201, 1205, "torn");
  field.report("other");
  for (const char* device : {"customer", "other"}) give_every_table_a_row(field.db(), device);
  ask(field.db(), "INSERT INTO larder_consumers (name, cursor) VALUES ('behind', 1)");
  const std::string others = rows_of_device(field.db(), "other");
  const std::string before = rows_of_device(field.db(), "customer");

  REQUIRE(run_prune(erasing(field, {"customer"}, true)) == 0);
  CHECK(failure_of([&] { run_prune(erasing(field, {"customer", "misspelt"})); }) == EX_DATAERR);
  CHECK(failure_of([&] { run_prune({field.db(), "7d", false, false, {"customer"}}); }) == EX_USAGE);
  CHECK((rows_of_device(field.db(), "customer") == before));

  REQUIRE(run_prune(erasing(field, {"customer"})) == 0);
  CHECK(rows_of_device(field.db(), "customer").empty());
  CHECK(rows_of_device(field.db(), "other") == others);
  CHECK(run_export({field.db(), "jsonl", field.path() / "rest", false, {}, "1"}) == 0);
  if (database_kind != "sqlite") return;
  const std::string bytes = rig::read_file(field.db()) + rig::read_file(field.db() + "-wal");
  CHECK(bytes.find("secret") == std::string::npos);
  CHECK(bytes.find("customer") == std::string::npos);
}

TEST_CASE("erasing leaves the user's own tables, and a device that sends again starts afresh") {
  ON_EACH_DATABASE();
  ask(field.db(), "CREATE TABLE invoices (device TEXT); INSERT INTO invoices VALUES ('a')");
  for (int i = 0; i < 3; ++i) field.report("a");
  REQUIRE(run_prune(erasing(field, {"a"})) == 0);
  CHECK(ask(field.db(), "SELECT device FROM invoices") == "a");
  field.report("a");
  const server::Tally total = field.fleet().total;
  CHECK(std::tie(total.stored, total.pending, total.pruned) == std::tuple(1, 3, 0));
}

}  // namespace larder::cli::test
