// What a copy carries. A test fails if the schema gains a table or a column that is missing here.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace larder::cli {

struct CopiedTable {
  std::string name;
  std::vector<std::string> columns;
  std::string query;  // for its rows; a column that the source lacks is NULL

  [[nodiscard]] std::string column_list() const;
};

// All but `larder_schema`, whose one row is the target's own, and those that this version of the schema lacks.
std::vector<CopiedTable> copied_tables(std::int64_t version);

}  // namespace larder::cli
