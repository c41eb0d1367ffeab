// What `larder send` concludes from when its input comes: how old it may be, and whether it outruns the pace.
#include "send/input_age.hpp"
#include "send/pace_watch.hpp"
#include "send/uptime_watch.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

using InputTick = cli::InputAge::Tick;

bool reads_as_new(cli::InputAge& age, size_t bytes, int64_t now_ms) {
  age.on_read(bytes, InputTick(now_ms));
  return cli::InputAge::is_recent(age.written_after(), InputTick(now_ms));
}

// What becomes of the times of these lines in one run, at the start of 2027.
std::string verdicts_on(const std::vector<std::string>& lines, const cli::TimeRules& rules = {}) {
  cli::UptimeWatch watch;
  std::string verdicts;
  for (const std::string& text : lines) {
    cli::ParsedLine line = cli::parse_line({{}, text, ""}, rules);
    watch.check(line, 1'798'761'600'000);
    if (line.is_guess) REQUIRE((line.values == text && line.notices.size() == 1));
    verdicts += !line.is_guess ? "sure " : line.unix_ms ? "guess " : "unused ";
  }
  return verdicts;
}

}  // namespace

TEST_CASE("a number that may be an uptime is not a sure time, unless something else shows that it is a time") {
  for (const char* line : {R"({"ts":1000000000})", R"({"Time":"1000000000"})", R"({"ts":1000000000000})",
                           R"({"ts":1000000000,"values":{}})"}) {
    CHECK(verdicts_on({line}) == "unused ");
    CHECK(verdicts_on({line}, {line[2] == 'T' ? "Time" : "ts", {}}) == "sure ");
  }
  for (const char* line : {R"({"ts":1600000000})", R"({"ts":1700000000000})", R"({"ts":1000000000000,"values":{}})",
                           R"({"ts":1000000000,"time":"2001-09-09T01:46:40Z"})"}) {
    CHECK(verdicts_on({line}) == "sure ");
  }
}

TEST_CASE("an uptime that rises until it looks recent is still doubted, and a clock that is set is not") {
  std::vector<std::string> hourly;
  for (int64_t ms = 1'000'000'000; ms < 1'800'000'000; ms += 3'600'000)
    hourly.push_back(R"({"ts":)" + std::to_string(ms) + '}');
  CHECK_THAT(verdicts_on(hourly), !Catch::Contains("sure") && !Catch::Contains("guess"));
  CHECK(verdicts_on({R"({"ts":1000000000})", R"({"ts":1798761600})"}) == "unused sure ");
}

TEST_CASE("input is new only for a few seconds after it was seen empty") {
  cli::InputAge age;
  REQUIRE(!reads_as_new(age, 20, 0));
  age.on_empty(InputTick(1));
  REQUIRE(reads_as_new(age, 16384, 3001));
  age.on_empty(InputTick(3001));
  REQUIRE(!reads_as_new(age, 20, 6002));
  age.on_empty(InputTick(6002));
  REQUIRE(reads_as_new(age, 20, 6003));
}

TEST_CASE("what a blocked writer still holds is not new, though the pipe was empty for a moment") {
  cli::InputAge age;
  age.on_empty(InputTick(0));
  int64_t now_ms = 60'000;
  for (; now_ms < 70'000; now_ms += 500) {
    REQUIRE(!reads_as_new(age, 16384, now_ms));
    age.on_empty(InputTick(now_ms));
  }
  REQUIRE(!reads_as_new(age, 20, now_ms));
  age.on_empty(InputTick(now_ms + 500));
  REQUIRE(reads_as_new(age, 20, now_ms + 600));
}

TEST_CASE("steady input outruns the pace only if it is faster") {
  const size_t per_second = GENERATE(as<size_t>(), 14, 17);
  cli::PaceWatch watch(field_pace());
  int64_t now_ms = 5'000'000;
  for (int second = 0; second < 600; ++second) watch.on_append(per_second, now_ms += 1000);
  REQUIRE(watch.is_outrun(now_ms) == (per_second > 15));
}

}  // namespace larder::test
