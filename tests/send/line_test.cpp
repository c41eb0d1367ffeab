// What `larder send` makes of one line.
#include <fmt/core.h>

#include <larder/json/scanner.hpp>
#include <random>

#include "send/line_parser.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

cli::ParsedLine parse_text(const std::string& line) { return cli::parse_line({{}, line, ""}); }

void require_line_taken(const std::string& line, const std::string& values, std::optional<int64_t> unix_ms) {
  const cli::ParsedLine parsed = parse_text(line);
  CAPTURE(line, parsed.problem);
  REQUIRE(parsed.problem.empty());
  REQUIRE(parsed.values == values);
  REQUIRE(parsed.unix_ms == unix_ms);
  REQUIRE(!parsed.is_guess);
}

void require_line_refused(const std::string& line, const std::string& cause) {
  CAPTURE(line);
  REQUIRE_THAT(parse_text(line).problem, Catch::Contains(cause));
}

std::string line_with_ts(const std::string& ts) { return R"({"ts":)" + ts + R"(,"values":{"a":1}})"; }

}  // namespace

TEST_CASE("a line's values are sliced out byte for byte, in either order of keys") {
  const std::string values = R"({ "b":1.50, "a":"\u00e9}", "ts":18446744073709551616 })";
  require_line_taken(R"({"ts":1700000000123,"values":)" + values + "}", values, 1'700'000'000'123);
  require_line_taken(R"( { "values" : )" + values + R"( , "ts" : 1700000000123 } )", values, 1'700'000'000'123);
}

TEST_CASE("an object without a time is stored whole, and dated when it is read") {
  for (const char* line : {"{}", R"({"a":1})", R"({"a":{"ts":1700000000000}})", R"({"values":{"a":1}})"}) {
    require_line_taken(line, line, std::nullopt);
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
  for (const char* ts : {"null", "0", "-5", "9999999999999", "1e999"}) {
    require_line_taken(line_with_ts(ts), R"({"a":1})", 0);
  }
  require_line_taken(line_with_ts("86400000"), R"({"a":1})", 86'400'000);  // the receiver keeps it as device_ts
}

TEST_CASE("values are unwrapped beside a ts in any unit, or in RFC 3339") {
  for (const char* ts : {"1700000000", "1700000000000000", R"("1700000000000")", R"("2023-11-14T22:13:20Z")"}) {
    require_line_taken(line_with_ts(ts), R"({"a":1})", 1'700'000'000'000);
  }
}

TEST_CASE("NaN and Infinity in any spelling are null, but not in a string") {
  const std::string word =
      GENERATE(as<std::string>(), "nan", "NaN", "NAN", "-nan", "+NaN", "-nan(ind)", "nan(0x8000)", "NaNQ", "inf",
               "-inf", "+Inf", "INF", "Infinity", "-Infinity", "-∞", "ovf", "1.#INF", "-1.#IND00", "1.#QNAN0");
  const auto line = [&word](const std::string& value) {
    return fmt::format(R"({{"{0}":{1}, "list":[{1},1.10, {1} ],"text":"\\\":{0},","last":{1}}})", word, value);
  };
  require_line_taken(line(word), line("null"), std::nullopt);
}

TEST_CASE("a word that only resembles NaN is refused") {
  for (const char* word : {"nano", "info", "1nan", "--inf", "-", "()", "nan(", "1.#", "nan nan"}) {
    require_line_refused(fmt::format(R"({{"a":{}}})", word), "not valid JSON");
  }
}

TEST_CASE("a pretty-printed reading is stored without its white space, and is measured so") {
  require_line_taken("{\n\"a b\" : [\n1.50,\n\" \\\" \"\n]" + std::string(9000, ' ') + "\n}",
                     R"({"a b":[1.50," \" "]})", std::nullopt);
}

TEST_CASE("a line that is no JSON object is refused with the cause") {
  require_line_refused("[1,2]", "not a JSON object");
  require_line_refused(R"({"a":None})", "at byte 6");
  require_line_refused("{\n\"a\":1\n2}", "at its line 3");
  require_line_refused(R"({"a":1},"b":2})", "expected end of input");
  require_line_refused("{\"a\":\"\xE9\"}", "UTF-8");
  require_line_refused(std::string("\xFF\xFE{\0}\0", 6), "UTF-16");
  require_line_refused(R"({"a":)" + std::string(16, '[') + std::string(16, ']') + "}", "16 levels");
}

TEST_CASE("a reading may have 8191 bytes") {
  const std::string largest = R"({"a":")" + std::string(8191 - 8, 'x') + R"("})";
  require_line_taken(R"({"ts":1700000000000,"values":)" + largest + "}", largest, 1'700'000'000'000);
  require_line_refused("{ " + largest.substr(1), "8192 bytes");
}

TEST_CASE("a line with random damage is either refused or gives a slice of itself") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  for (int round = 0; round < 1000; ++round) {
    std::string line = R"({"ts":1700000000000,"values":{"a":[1.5e3,"\u00e9",null]}})";
    for (auto edits = 1 + random() % 3; edits > 0; --edits) line[random() % line.size()] = static_cast<char>(random());
    if (line.find('\n') != std::string::npos) continue;
    const cli::ParsedLine parsed = parse_text(line);
    if (!parsed.problem.empty()) continue;
    REQUIRE(is_json_object(parsed.values.data(), parsed.values.size()));
    REQUIRE(line.find(parsed.values) != std::string::npos);
  }
}

}  // namespace larder::test
