// Cells that a spreadsheet shows as they were meant. Whatever it would run or round gets an apostrophe in front, and so
// does text that has one there already: taking one off any cell that starts with it gives back the original.
#pragma once

#include <string>
#include <string_view>

namespace larder::cli {

void append_text_cell(std::string& line, std::string_view text);

// `json` is one JSON value. Null is an empty cell, and an object or an array is its own text.
void append_value_cell(std::string& line, std::string_view json);

}  // namespace larder::cli
