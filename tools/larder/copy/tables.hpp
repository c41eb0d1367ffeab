// What a copy carries. A test fails if the schema gains a table or a column that is missing here.
#pragma once

#include <string>
#include <vector>

namespace larder::cli {

struct CopiedTable {
  std::string name;
  std::vector<std::string> columns;
  std::string source;  // what follows FROM in the query for its rows

  [[nodiscard]] std::string column_list() const;
};

// All but `larder_schema`, whose one row is the target's own.
std::vector<CopiedTable> copied_tables();

}  // namespace larder::cli
