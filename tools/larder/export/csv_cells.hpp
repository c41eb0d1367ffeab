// Cells that a spreadsheet shows as they were meant. Whatever it would run or round gets an apostrophe in front, and so
// does text that starts with one already, so that a program can always take the first one off. Cells for programs have
// none.
#pragma once

#include <string>
#include <string_view>

namespace larder::cli {

// JSON has raw line breaks only between tokens, where a space means the same.
std::string on_one_line(std::string_view json);

enum class CellsFor { spreadsheets, programs };

void append_text_cell(std::string& line, std::string_view text, CellsFor reader = CellsFor::spreadsheets);

// `json` is one JSON value. Null is an empty cell, and an object or an array is its own text.
void append_value_cell(std::string& line, std::string_view json, CellsFor reader = CellsFor::spreadsheets);

}  // namespace larder::cli
