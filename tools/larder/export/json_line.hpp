// A reading as a line of JSON.
#pragma once

#include "export/selection.hpp"
#include "store/cursor.hpp"

namespace larder::cli {

void append_json_line(std::string& text, const ReadingView& reading, std::optional<Cursor> cursor = std::nullopt);

}  // namespace larder::cli
