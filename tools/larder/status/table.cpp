#include "status/table.hpp"

#include <algorithm>

namespace larder::cli {

std::string aligned_rows(const std::vector<TableRow>& rows, size_t name_columns) {
  std::vector<size_t> widths(rows.front().size() - 1);
  for (const TableRow& row : rows) {
    for (size_t i = 0; i < std::min(widths.size(), row.size()); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (size_t i = 0; i < std::min(widths.size(), row.size()); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += i < name_columns ? row[i] + padding : padding + row[i];
      text += i == 0 ? " " : "  ";
    }
    if (row.size() > widths.size()) text += row.back();
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace larder::cli
