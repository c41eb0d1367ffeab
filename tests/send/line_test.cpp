// How `larder send` cuts its input into lines, and what it makes of each.
#include <random>
#include <vector>

#include "send/line_parser.hpp"
#include "send/line_splitter.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

constexpr int64_t line_arrival_ms = 1'800'000'000'000;

void require_line_taken(const std::string& line, const std::string& values, int64_t unix_ms) {
  const cli::ParsedLine parsed = cli::parse_line(line, line_arrival_ms);
  CAPTURE(line, parsed.problem);
  REQUIRE(parsed.problem.empty());
  REQUIRE(std::string(parsed.values) == values);
  REQUIRE(parsed.unix_ms == unix_ms);
}

void require_line_refused(const std::string& line, const std::string& cause) {
  const cli::ParsedLine parsed = cli::parse_line(line, line_arrival_ms);
  CAPTURE(line, parsed.problem);
  REQUIRE(parsed.values.empty());
  REQUIRE(parsed.problem.find(cause) != std::string::npos);
}

std::string line_with_ts(const std::string& ts) { return R"({"ts":)" + ts + R"(,"values":{"a":1}})"; }

std::vector<std::string> split_in_portions(std::string_view bytes, size_t portion) {
  std::vector<std::string> lines;
  const auto take = [&lines](const cli::LineSplitter::Line& line) {
    REQUIRE(line.number == lines.size() + 1);
    REQUIRE(line.text.size() <= cli::LineSplitter::max_line_size);
    lines.emplace_back(line.too_long ? "too long" : line.text);
  };
  cli::LineSplitter splitter;
  for (size_t at = 0; at < bytes.size(); at += portion) splitter.feed(bytes.substr(at, portion), take);
  splitter.finish(take);
  return lines;
}

}  // namespace

TEST_CASE("a line's values are sliced out byte for byte, in either order of keys") {
  const std::string values = R"({ "b":1.50, "a":"\u00e9}", "ts":18446744073709551616 })";
  require_line_taken(R"({"ts":1700000000123,"values":)" + values + "}", values, 1'700'000'000'123);
  require_line_taken(R"( { "values" : )" + values + R"( , "ts" : 1700000000123 } )", values, 1'700'000'000'123);
}

TEST_CASE("any other object is stored whole, and stamped on arrival") {
  for (const char* line : {"{}", R"({"a":1})", R"({"ts":1700000000000,"a":1})", R"({"values":{"a":1}})"}) {
    require_line_taken(line, line, line_arrival_ms);
  }
}

TEST_CASE("a line with more than ts and an object of values loses neither its keys nor its time") {
  for (const char* line : {R"({"ts":1700000000000,"values":{"a":1},"site":"north"})",
                           R"({"ts":1700000000000,"values":{"a":1},"values":{"b":2}})",
                           R"({"ts":1700000000000,"values":[1,2]})", R"({"ts":1700000000000,"values":null})"}) {
    require_line_taken(line, line, 1'700'000'000'000);
  }
}

TEST_CASE("a ts that its line calls a guess stays in the payload, and is not passed on as a known time") {
  const auto flagged = [](const std::string& flag) { return R"({"ts":1700000000000,)" + flag + R"(,"values":{}})"; };
  for (const char* flag :
       {R"("time":"estimated")", R"("time_quality" : "estimated")", R"("time_quality":"received")"}) {
    require_line_taken(flagged(flag), flagged(flag), 0);
  }
  for (const char* flag : {R"("time_quality":"synced")", R"("time":"22:13")", R"("depth":"estimated")"}) {
    require_line_taken(flagged(flag), flagged(flag), 1'700'000'000'000);
  }
}

TEST_CASE("ts may be any spelling of a number") {
  for (const char* ts : {"1700000000000.0", "1700000000000.75", "1.7e12", "17E+11"}) {
    require_line_taken(line_with_ts(ts), R"({"a":1})", 1'700'000'000'000);
  }
}

TEST_CASE("a null or absurd ts is no time, which the receiver flags") {
  for (const char* ts : {"null", "0", "-5", "86400000", "9999999999999", "1e999"}) {
    require_line_taken(line_with_ts(ts), R"({"a":1})", 0);
  }
}

TEST_CASE("a ts that holds a time in some other form is refused, not replaced") {
  require_line_refused(line_with_ts("1700000000"), "like seconds");
  require_line_refused(line_with_ts("1700000000.25"), "like seconds");
  require_line_refused(line_with_ts("1700000000000000"), "like microseconds");
  require_line_refused(line_with_ts("1700000000000000000"), "like nanoseconds");
  require_line_refused(line_with_ts(R"("1700000000000")"), "must be a number");
  require_line_refused(line_with_ts(R"("2023-11-14T22:13:20Z")"), "2023-11-14");
  require_line_refused(line_with_ts(R"(1700000000000,"ts":1700000000001)"), "more than one ts");
}

TEST_CASE("a line that is no JSON object is refused with the cause") {
  require_line_refused("[1,2]", "not a JSON object");
  require_line_refused(R"({"a":NaN})", "at byte 6");
  require_line_refused(R"({"a":1}{"a":2})", "expected end of input");
  require_line_refused("{\"a\":\"\xE9\"}", "UTF-8");
  require_line_refused(std::string("\xFF\xFE{\0}\0", 6), "UTF-16");
  require_line_refused(R"({"a":)" + std::string(16, '[') + std::string(16, ']') + "}", "16 levels");
}

TEST_CASE("a reading may have 8191 bytes") {
  const std::string largest = R"({"a":")" + std::string(8191 - 8, 'x') + R"("})";
  require_line_taken(R"({"ts":1700000000000,"values":)" + largest + "}", largest, 1'700'000'000'000);
  require_line_refused("{ " + largest.substr(1), "8192 bytes");
}

TEST_CASE("a line of white space or a byte-order mark is neither a reading nor a fault") {
  for (const char* line : {"", " \t", "\xEF\xBB\xBF"}) require_line_taken(line, "", 0);
}

TEST_CASE("a line with random damage is either refused or gives a slice of itself") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  for (int round = 0; round < 1000; ++round) {
    std::string line = R"({"ts":1700000000000,"values":{"a":[1.5e3,"\u00e9",null]}})";
    for (auto edits = 1 + random() % 3; edits > 0; --edits) line[random() % line.size()] = static_cast<char>(random());
    const cli::ParsedLine parsed = cli::parse_line(line, line_arrival_ms);
    REQUIRE(parsed.problem.empty() != parsed.values.empty());
    REQUIRE(line.find(parsed.values) != std::string::npos);
  }
}

TEST_CASE("lines are the same however the bytes are portioned") {
  const std::string longest(cli::LineSplitter::max_line_size, 'x');
  const std::string bytes = "a\r\n\r\nb\n\nc\r" + longest + "\n" + longest + "yz\nd";
  const std::vector<std::string> expected{"a", "", "b", "", "c", longest, "too long", "d"};
  const size_t portion = GENERATE(as<size_t>(), 1, 2, 7, 1'000'000);
  CAPTURE(portion);
  const bool same = split_in_portions(bytes, portion) == expected;
  REQUIRE(same);
}

}  // namespace larder::test
