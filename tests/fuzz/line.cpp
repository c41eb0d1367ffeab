// Any input to `larder send` is cut into items, each refused with a reason or a reading that a journal takes, and no
// input hides the sound lines after it.
#include "fuzz.hpp"
#include "send/item_splitter.cpp"
#include "send/json_rewrite.cpp"
#include "send/line_parser.cpp"
#include "send/own_time.cpp"
#include "send/time_search.cpp"
#include "send/time_value.cpp"

void larder::test::fuzz(std::string_view input) {
  using namespace std::string_view_literals;
  static const cli::TimeRules rules{"", cli::find_time_zone("Europe/Berlin")};
  size_t items = 0;
  std::string last_values;
  cli::ItemSplitter splitter([&](const cli::ItemSplitter::Item& item) {
    ++items;
    const cli::ParsedLine line = cli::parse_line(item, rules);
    last_values = line.values;
    if (!line.problem.empty()) return;
    insist(is_json_object(line.values.data(), line.values.size()), "the values are not an object");
    const int64_t unix_ms = line.unix_ms.value_or(0);
    insist(at_unix_ms(unix_ms) == static_cast<Stamp>(unix_ms), "the time does not fit a stamp");
  });
  splitter.feed(input);
  const bool is_blank = input.find_first_not_of("\0 \t\r\n[],\xEF\xBB\xBF"sv) == std::string_view::npos;
  insist(is_blank || items != 0 || splitter.is_mid_item(), "input was dropped without a word");

  // The first may be a value of an object that is printed without indentation.
  splitter.feed("\n{\"n\":1}\n{\"n\":2}\n");
  insist(last_values == R"({"n":2})", "a sound line was held back");
}
