// How `larder send` cuts its input into items.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "send/line_parser.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

using ItemTexts = std::vector<std::string>;

// Each item as its reading on one line, or as the place at which it is refused.
struct ItemReader {
  ItemTexts items;
  cli::ItemSplitter splitter{[this](const cli::ItemSplitter::Item& item) {
    REQUIRE(item.text.size() <= cli::ItemSplitter::max_item_size);
    const cli::ParsedLine line = cli::parse_line(item);
    items.push_back(line.problem.empty() ? line.text : item.place.text());
  }};
};

void require_items(std::string_view input, const ItemTexts& expected) {
  for (const size_t portion : {size_t{1}, size_t{7}, input.size()}) {
    CAPTURE(input.substr(0, 300), portion);
    ItemReader reader;
    for (size_t at = 0; at < input.size(); at += portion) reader.splitter.feed(input.substr(at, portion));
    reader.splitter.finish();
    REQUIRE(reader.items == expected);
  }
}

const std::string first_item = R"({"a":1})";
const std::string second_item = R"({"b":2})";
const std::string tangled_item = R"({"a":[{"b":[[1],{}]},{"c":"}]\",{\\"}],"d":{"e":[]},"f":true})";

}  // namespace

TEST_CASE("lines end in LF, CRLF or CR, and blank ones and byte-order marks are skipped") {
  require_items("\xEF\xBB\xBF{\"a\":1}\r\n\r\nx\n \t\ny\r\xEF\xBB\xBF{\"b\":2} \nz",
                {first_item, "line 3", "line 5", second_item, "line 7"});
}

TEST_CASE("zero bytes before a line are skipped, a run of them ends a cut line, and UTF-16 is still refused") {
  const std::string zero(1, '\0');
  const std::string hole(5000, '\0');
  require_items(zero + first_item + '\n' + hole + second_item + zero + '\n' + hole, {first_item, second_item});
  require_items(first_item + hole + R"({"cut":")" + hole + second_item, {first_item, "line 1", second_item});
  require_items("{" + zero + "}" + zero + '\n' + zero + "{" + zero + "}" + zero, {"line 1", "line 2"});
}

TEST_CASE("a pause takes a whole object, and nothing less") {
  ItemReader reader;
  for (const char byte : tangled_item) {
    REQUIRE(reader.items.empty());
    reader.splitter.feed({&byte, 1});
    reader.splitter.pause();
  }
  REQUIRE(reader.items == ItemTexts{tangled_item});
  reader.splitter.feed("\r\nx\n");
  REQUIRE(reader.items == ItemTexts{tangled_item, "line 2"});
}

TEST_CASE("a splitter that starts at an item's mark gives the items after it") {
  const std::string input =
      "{\"n\":1}\r\nx\n[{\"n\":2},\n {\"n\":3}\n]\n{\n  \"n\": 4\n}{\"n\":5}\n{\"cut\":\n{\"n\":6}\ny\n";
  std::vector<cli::ItemSplitter::Mark> marks;
  cli::ItemSplitter whole([&](const cli::ItemSplitter::Item&) { marks.push_back(whole.mark()); });
  whole.feed(input);
  ItemReader all;
  all.splitter.feed(input);
  REQUIRE(marks.size() == 9);
  for (size_t i = 0; i < marks.size(); ++i) {
    ItemReader rest;
    rest.splitter.start_at(marks[i]);
    rest.splitter.feed(input.substr(marks[i].offset));
    REQUIRE(rest.items == ItemTexts(all.items.begin() + static_cast<ptrdiff_t>(i) + 1, all.items.end()));
  }
}

TEST_CASE("input that begins inside a pretty-printed object yields no reading from within it") {
  require_items("    {\"t\":1},\n    {\"t\":2}\n  ]\n}\n{\"b\":2}\n",
                {"line 1", "line 2", "line 3", "line 4", second_item});
  require_items("  \"p\": [\n    {\"t\":2}\n  ],\n  \"q\":\n  {\"t\":3}\n}\n  {\"b\":2}\n",
                {"line 1", "line 4", "line 5", "line 6", second_item});
  require_items("  booting\n  {\"a\":1}\n  {\"cut\":\"\n  {\"b\":2}", {"line 1", first_item, "line 3", second_item});
}

TEST_CASE("an item over the limit costs only itself") {
  const auto padded = [](size_t size) { return R"({"a":1})" + std::string(size - 7, ' '); };
  constexpr size_t limit = cli::ItemSplitter::max_item_size;
  require_items(padded(limit) + '\n' + padded(limit + 1) + '\n' + second_item, {first_item, "line 2", second_item});
  require_items(R"([{"a":")" + std::string(limit, '}') + R"("},{"b":2}])", {"line 1, item 1", second_item});
}

TEST_CASE("objects and arrays of them are read however they are indented") {
  const int indent = GENERATE(-1, 0, 1, 4);
  const char filler = GENERATE(' ', '\t');
  const auto object = nlohmann::json::parse(tangled_item);
  const std::string one = object.dump(indent, filler);
  const std::string three = nlohmann::json::array({object, object, object}).dump(indent, filler);
  for (const char* between : {"\n", "\r\n\r\n", ""}) {
    require_items(fmt::format("{0}{1}{0}", one, between), ItemTexts(2, tangled_item));
    require_items(fmt::format("{0}{1}[]{1}{0}", three, between), ItemTexts(6, tangled_item));
  }
}

TEST_CASE("arrays are read as other printers and people lay them out") {
  for (const char* input : {"[{\"a\":1},\n{\"b\":2}]", "[ {\n  \"a\" : 1\n}, {\n  \"b\" : 2\n} ]",
                            "[{\"a\":1}\n,{\"b\":2}\n]", "[\n {\"a\":1},\n {\"b\":2},\n]", "[{\"a\":\n1},{\"b\":2}]"}) {
    require_items(input, {first_item, second_item});
  }
  require_items("{\"list\": [\n  {\"a\":1}\n]}", {R"({"list":[{"a":1}]})"});
}

TEST_CASE("a line cut at any byte costs only itself, and the next is taken as soon as it ends") {
  for (const std::string& whole : {tangled_item, nlohmann::json::parse(tangled_item).dump(2)}) {
    for (size_t size = 1; size < whole.size(); ++size) {
      CAPTURE(whole.substr(0, size));
      ItemReader reader;
      reader.splitter.feed(whole.substr(0, size) + '\n' + first_item + '\n');
      REQUIRE(reader.items == ItemTexts{"line 1", first_item});
    }
  }
}

TEST_CASE("the end of a line never passes for a reading") {
  for (size_t lost = 1; lost < tangled_item.size(); ++lost) {
    // What is left at these two is a whole array of objects, and more.
    if (tangled_item.substr(lost, 2) == "[{" || tangled_item.substr(lost, 2) == "[]") continue;
    require_items(tangled_item.substr(lost) + '\n' + first_item, {"line 1", first_item});
  }
}

TEST_CASE("an array cut at any byte gives its whole readings and one refusal, and later lines are taken") {
  const std::string array = '[' + first_item + ',' + tangled_item + ']';
  const std::string later = GENERATE(as<std::string>(), "{\"b\":2}\n{\"b\":2}\n", "[{\"b\":2}]\n[{\"b\":2}]\n");
  for (size_t size = 1; size < array.size(); ++size) {
    CAPTURE(array.substr(0, size), later);
    ItemReader reader;
    reader.splitter.feed(array.substr(0, size) + '\n' + later);
    const auto count = [&](const std::string& text) {
      return std::count(reader.items.begin(), reader.items.end(), text);
    };
    REQUIRE(count(first_item) == (size > first_item.size() ? 1 : 0));
    REQUIRE(count(tangled_item) == (size == array.size() - 1 ? 1 : 0));
    REQUIRE(count(second_item) == 2);
    REQUIRE(count("line 1") + count("line 1, item 1") + count("line 1, item 2") == 1);
    REQUIRE(!reader.splitter.is_mid_array());
  }
}

TEST_CASE("a bad element of an array costs only itself") {
  require_items(R"([{"a":1},null,"x,]",[{"c":3}],{"c":oops},{"b":2}])",
                {first_item, "line 1, item 2", "line 1, item 3", "line 1, item 4", "line 1, item 5", second_item});
  require_items("[\n{\"c\":\n{\"a\":1},\n{\"b\":2}\n]", {"line 2, item 1", first_item, second_item});
  require_items(R"([{"a":1},)", {first_item, "line 1"});
}

TEST_CASE("a fault in a pretty-printed object costs that object, and nothing inside it becomes a reading") {
  require_items("{\n  \"text\": \"open,\n  \"list\": [\n    {\"c\":3}\n    {\"c\":4}\n  ]\n}\n{\n  \"a\": 1\n}\n",
                {"line 1", first_item});
}

TEST_CASE("each line of a program's chatter is one refusal") {
  require_items("[INFO] up, at last\n[1,2]\n{\"c\":3\nwait [\n{\"a\":1}\nsay \"hi\n{\"c\":3} ok\n{\"b\":2}",
                {"line 1", "line 2", "line 3", "line 4", first_item, "line 6", "line 7", second_item});
}

}  // namespace larder::test
