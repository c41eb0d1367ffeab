#include "copy/tables.hpp"

#include <fmt/format.h>

#include <sstream>

#include "store/missing.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

CopiedTable copied_table(std::string_view name, const std::string& columns, std::string query) {
  CopiedTable table{std::string(name), {}, std::move(query)};
  std::istringstream list(columns);
  for (std::string column; std::getline(list >> std::ws, column, ',');) table.columns.push_back(column);
  return table;
}

}  // namespace

std::string CopiedTable::column_list() const { return fmt::format("{}", fmt::join(columns, ", ")); }

std::vector<CopiedTable> copied_tables(std::int64_t version) {
  std::vector<CopiedTable> tables;
  const auto add = [&](const rows::Table& table, const std::string& more = "", std::string_view source = "") {
    tables.push_back(copied_table(
        table.name, rows::columns(table) + more,
        fmt::format("SELECT {}{} FROM {}", rows::columns(table, version), more, source.empty() ? table.name : source)));
  };
  for (const rows::Table& table :
       {rows::devices, rows::lanes, rows::streams, rows::spans, rows::rejections, rows::listening}) {
    add(table);
  }
  for (const rows::Table& table : {rows::refusals, rows::damaged_messages, rows::clock_pages, rows::partial_readings,
                                   rows::children, rows::children_cursor, rows::command_results, rows::expectations}) {
    if (version >= 3) add(table);
  }
  add(rows::missing);
  if (version < first_schema_with_missing) tables.back().query = missing_rows_of_schema_2();
  add(rows::conflicts, ", id");
  add({"larder_feeds", "topic", "cursor, holder, held_until, replayed_after"});
  add({"larder_consumers", "name", "cursor"});
  // Readings keep their cursors, so that feeds and consumers go on where they were.
  add(rows::readings, version >= 3 ? ", cursor, replaced_ts" : ", cursor", "readings_by_cursor ORDER BY cursor");
  return tables;
}

}  // namespace larder::cli
