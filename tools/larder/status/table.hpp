// A table for a terminal.
#pragma once

#include <string>
#include <vector>

namespace larder::cli {

// A mark, then names, then figures, then free text. A row may end early.
using TableRow = std::vector<std::string>;

// The first row has every column. The first `name_columns`, with the mark, are aligned left. An empty column takes no
// room.
std::string aligned_rows(const std::vector<TableRow>& rows, size_t name_columns);

}  // namespace larder::cli
