// Any line of input to `larder send` is blank, refused with a reason, or a reading that a journal takes.
#include "fuzz.hpp"
#include "send/line_parser.cpp"

void larder::test::fuzz(std::string_view input) {
  const cli::ParsedLine line = cli::parse_line(input, 1767225600000);
  if (line.values.empty()) {
    const bool is_blank = input.find_first_not_of(" \t\r\xEF\xBB\xBF") == std::string_view::npos;
    return insist(is_blank || !line.problem.empty(), "a line was dropped without a word");
  }
  insist(line.problem.empty(), "a refused line has values");
  insist(is_json_object(line.values.data(), line.values.size()), "the values are not an object");
  insist(at_unix_ms(line.unix_ms) == static_cast<Stamp>(line.unix_ms), "the time does not fit a stamp");
}
