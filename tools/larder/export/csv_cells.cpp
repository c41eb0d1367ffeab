#include "export/csv_cells.hpp"

#include <larder/server/json_scalars.hpp>

namespace larder::cli {
namespace {

constexpr size_t spreadsheet_digits = 15;

// A fraction may lose its last digits, as any float does. An integer may not: it may be an id or a counter.
bool survives_as_number(std::string_view json, const server::detail::NumberText& number) {
  if (number.fraction.empty() && number.exponent.empty()) return number.whole.size() <= spreadsheet_digits;
  // Without an exponent, it takes over 300 digits to leave a double's range.
  if (number.exponent.empty() && json.size() < 300) return true;
  return server::detail::parse_as<double>(json).has_value();
}

bool starts_with_sign(std::string_view text) {
  // Some spreadsheets take the full-width signs too.
  constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  return std::any_of(signs.begin(), signs.end(), [text](auto sign) { return text.substr(0, sign.size()) == sign; });
}

bool is_blank_or_control(char c) { return static_cast<unsigned char>(c) <= ' '; }

// Spreadsheets skip white space and control characters.
bool could_start_formula(std::string_view text) { return is_blank_or_control(text.front()) || starts_with_sign(text); }

// Where a semicolon separates lists, as in much of Europe, a spreadsheet overlooks our commas and so our quotes too.
// It starts a cell after each semicolon and line break.
void append_quoted_text(std::string& line, std::string_view text, CellsFor reader) {
  bool cell_may_start = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (reader == CellsFor::spreadsheets && cell_may_start && starts_with_sign(text)) line += '\'';
    cell_may_start = c == ';' || c == '\n' || c == '\r' || (cell_may_start && (c == '"' || is_blank_or_control(c)));
    if (c == '\0') {
      line += "\\u0000";  // readers take a NUL for the end, or for a binary file
    } else {
      line.append(c == '"' ? 2 : 1, c);
    }
  }
}

// Such as "007", "1.10", "12e4" or a long serial number. "42" comes back as it was.
bool would_change_as_number(std::string_view text) {
  if (text.find_first_not_of("0123456789") == std::string_view::npos) {
    return text.size() > spreadsheet_digits || (text.size() > 1 && text.front() == '0');
  }
  double ignored = 0;
  const char* end = text.data() + text.size();
  return text.front() <= '9' && std::from_chars(text.data(), end, ignored).ptr == end;
}

}  // namespace

std::string on_one_line(std::string_view json) {
  std::string text(json);
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

void append_text_cell(std::string& line, std::string_view text, CellsFor reader) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == ';' || static_cast<unsigned char>(c) < ' '; };
  const bool quoted = text.empty() || std::any_of(text.begin(), text.end(), special);
  if (quoted) line += '"';
  if (reader == CellsFor::spreadsheets && !text.empty() &&
      (text.front() == '\'' || could_start_formula(text) || would_change_as_number(text)))
    line += '\'';
  if (quoted) {
    append_quoted_text(line, text, reader);
    line += '"';
  } else {
    line += text;
  }
}

void append_value_cell(std::string& line, std::string_view json, CellsFor reader) {
  if (json.empty() || json == "null") return;
  if (const auto number = server::detail::number_in(json)) {
    if (reader == CellsFor::spreadsheets && !survives_as_number(json, *number)) line += '\'';
    line += json;
  } else {
    append_text_cell(line, json.front() == '"' ? server::detail::string_in(json).value_or("") : on_one_line(json),
                     reader);
  }
}

}  // namespace larder::cli
