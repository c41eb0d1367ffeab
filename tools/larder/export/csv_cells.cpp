#include "export/csv_cells.hpp"

#include <larder/server/json_scalars.hpp>

namespace larder::cli {
namespace {

constexpr size_t spreadsheet_digits = 15;

// A fraction may lose its last digits, as any float does. An integer may not: it may be an id or a counter.
bool survives_as_number(std::string_view json, const server::detail::NumberText& number) {
  if (number.fraction.empty() && number.exponent.empty()) return number.whole.size() <= spreadsheet_digits;
  return server::detail::parse_as<double>(json).has_value();
}

bool could_start_formula(std::string_view text) {
  // Spreadsheets skip white space and control characters, and some take the full-width signs too.
  if (static_cast<unsigned char>(text.front()) <= ' ') return true;
  constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  return std::any_of(signs.begin(), signs.end(), [text](auto sign) { return text.substr(0, sign.size()) == sign; });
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

void append_text_cell(std::string& line, std::string_view text) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == ';' || static_cast<unsigned char>(c) < ' '; };
  const bool quoted = text.empty() || std::any_of(text.begin(), text.end(), special);
  if (quoted) line += '"';
  if (!text.empty() && (text.front() == '\'' || could_start_formula(text) || would_change_as_number(text)))
    line += '\'';
  if (!quoted) {
    line += text;
    return;
  }
  for (const char c : text) {
    if (c == '\0') {
      line += "\\u0000";  // readers take a NUL for the end, or for a binary file
    } else {
      line.append(c == '"' ? 2 : 1, c);
    }
  }
  line += '"';
}

void append_value_cell(std::string& line, std::string_view json) {
  if (json.empty() || json == "null") return;
  if (const auto number = server::detail::number_in(json)) {
    if (!survives_as_number(json, *number)) line += '\'';
    line += json;
  } else {
    append_text_cell(line, server::detail::string_in(json).value_or(std::string(json)));
  }
}

}  // namespace larder::cli
