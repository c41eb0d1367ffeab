#include "copy/tables.hpp"

#include <fmt/format.h>

#include <sstream>

#include "store/rows.hpp"

namespace larder::cli {
namespace {

CopiedTable copied_table(std::string_view name, const std::string& columns, std::string_view source) {
  CopiedTable table{std::string(name), {}, std::string(source)};
  std::istringstream list(columns);
  for (std::string column; std::getline(list >> std::ws, column, ',');) table.columns.push_back(column);
  return table;
}

}  // namespace

std::string CopiedTable::column_list() const { return fmt::format("{}", fmt::join(columns, ", ")); }

std::vector<CopiedTable> copied_tables(std::int64_t version) {
  std::vector<CopiedTable> tables;
  for (const rows::Table& table :
       {rows::devices, rows::lanes, rows::streams, rows::spans, rows::rejections, rows::listening}) {
    tables.push_back(copied_table(table.name, rows::columns(table), table.name));
  }
  for (const rows::Table& table : {rows::refusals, rows::damaged_messages}) {
    if (version >= 3) tables.push_back(copied_table(table.name, rows::columns(table), table.name));
  }
  tables.push_back(copied_table("conflicts", rows::columns(rows::conflicts) + ", id", "conflicts"));
  tables.push_back(copied_table("larder_feeds", "topic, cursor, holder, held_until, replayed_after", "larder_feeds"));
  tables.push_back(copied_table("larder_consumers", "name, cursor", "larder_consumers"));
  // Readings keep their cursors, so that feeds and consumers go on where they were.
  tables.push_back(
      copied_table("readings", rows::columns(rows::readings) + ", cursor", "readings_by_cursor ORDER BY cursor"));
  return tables;
}

}  // namespace larder::cli
