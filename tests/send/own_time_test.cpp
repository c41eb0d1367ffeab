// Which time `larder send` finds in a line, and when it is sure of it.
#include <fmt/core.h>

#include "common/failure.hpp"
#include "send/line_parser.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

constexpr int64_t march_first_ms = 1'772'352'000'000;  // 2026-03-01T08:00:00Z

std::string timed_line(const std::string& time) { return fmt::format(R"({{"time":{},"temp":7.5}})", time); }
std::string dated_line(const std::string& date) { return timed_line('"' + date + '"'); }
cli::TimeRules in_zone(const std::string& zone) { return {"", cli::find_time_zone(zone)}; }

void require_sure_time(const std::string& text, std::optional<int64_t> unix_ms, const cli::TimeRules& rules = {}) {
  const cli::ParsedLine line = cli::parse_line({{}, text, ""}, rules);
  CAPTURE(text, line.problem, line.notices);
  REQUIRE(line.values == text);
  REQUIRE(line.unix_ms == unix_ms);
  REQUIRE(!line.is_guess);
  REQUIRE(line.notices.empty());
}

void require_doubted_time(const std::string& text, std::optional<int64_t> unix_ms, const std::string& option,
                          const cli::TimeRules& rules = {}) {
  const cli::ParsedLine line = cli::parse_line({{}, text, ""}, rules);
  CAPTURE(text, line.notices);
  REQUIRE(line.problem.empty());
  REQUIRE(line.values == text);
  REQUIRE(line.unix_ms == unix_ms);
  REQUIRE(line.is_guess);
  REQUIRE(line.notices.size() == 1);
  REQUIRE_THAT(std::string(line.notices[0]), Catch::Contains(option));
}

}  // namespace

TEST_CASE("a time under another usual key is pointed out, and a value that is no time is not") {
  require_doubted_time(R"({"@timestamp":"2026-03-01T08:00:00Z"})", std::nullopt, "--time-key");
  require_doubted_time(R"({"dateTime":1772352000})", std::nullopt, "--time-key");
  require_sure_time(R"({"t":21.5,"date":"today"})", std::nullopt);
  require_sure_time(R"({"tst":1772352000})", std::nullopt, {"none", {}});
}

TEST_CASE("a time key reaches into objects and arrays, and a key may have dots of its own") {
  for (const char* line : {R"({"a":{"b":{"c":1772352000}}})", R"({"a.b.c":1772352000,"a":{"b":{"c":1}}})",
                           R"({"a":7,"ab":{},"a.b":{"c":"2026-03-01T09:00:00.000000Z+0100"}})"}) {
    require_sure_time(line, march_first_ms, {"a.b.c", {}});
  }
  require_sure_time(R"({"rx":[{"at":1},{"at":"2026-03-01T08:00:00Z+0000"}]})", march_first_ms, {"rx.1.at", {}});
  require_doubted_time(R"({"a":{"b":"c"}})", std::nullopt, "--time-key", {"a.b.c", {}});
}

TEST_CASE("a time under a key that only sounds like one shows a line to be old, unless one says now") {
  const auto old_key = [](const std::string& line, const cli::TimeRules& rules = {}) {
    const cli::ParsedLine parsed = cli::parse_line({{}, line, ""}, rules);
    const cli::UnnamedTime* sign = cli::sign_of_age(parsed.unnamed_times, march_first_ms + 86'400'000);
    return sign != nullptr ? sign->path : "";
  };
  CHECK(old_key(R"({"last_seen":1772352000000})") == "last_seen");
  CHECK(old_key(R"({"expires_at":1872352000,"receivedAt":"2026-03-01T08:00:00Z"})") == "receivedAt");
  CHECK(old_key(R"({"rx":[{"time":"2026-03-01 08:00:00"}]})") == "rx.0.time");
  CHECK(old_key(R"({"boot_time":1772352000,"last_seen":"2026-03-02T08:00:01Z"})").empty());
  CHECK(old_key(R"({"uptime":1772352000,"lat":1772352000,"seen":true})").empty());
  CHECK(old_key(R"({"last_seen":1772352000000})", {"none", {}}).empty());
}

TEST_CASE("a line's own time is under ts, time or timestamp, in any letter case") {
  for (const char* key : {"ts", "TS", "time", "Time", "timestamp", "TimeStamp", R"(\u0074s)"}) {
    require_sure_time(fmt::format(R"({{"temp":3,"{}":1772352000000}})", key), march_first_ms);
  }
  require_sure_time(R"({"uptime":1772352000,"times":1772352000})", std::nullopt);
}

TEST_CASE("a Unix time's unit is known by its size, and no digit of a millisecond is rounded") {
  for (const char* time :
       {"1772352000.123", "1772352000.1239999999", "1772352000123", "1772352000123999", "1772352000123999999",
        "1.772352000123e9", "17723520001230E-4", "0.01772352000123e+11", R"("1772352000.123456")"}) {
    require_sure_time(timed_line(time), march_first_ms + 123);
  }
  for (int64_t ms = 0; ms < 1000; ++ms) {
    require_sure_time(timed_line(fmt::format("1772352000.{:03}", ms)), march_first_ms + ms);
  }
  require_doubted_time(timed_line("946684800"), 946'684'800'000, "--time-key none");  // an RTC that was never set
  require_sure_time(timed_line("978307200"), 978'307'200'000);
  require_sure_time(timed_line("4398046511103"), 4'398'046'511'103);
}

TEST_CASE("RFC 3339 is read with its offset, whatever --time-zone says") {
  const cli::TimeRules rules = in_zone(GENERATE("", "Asia/Tokyo", "+09:00"));
  for (const char* date : {"2026-03-01T08:00:00Z", "2026-03-01t08:00:00z", "2026-03-01 08:00:00-00:00",
                           "2026-03-01T13:45:00+05:45", "2026-02-28T23:30:00-08:30", "2026-03-01T07:30:00-00:30",
                           "2026-03-01T09:00:00+0100", "2026-03-01 09:00:00+01", R"(2026-03-01T09:00:00\u002B01:00)"}) {
    require_sure_time(dated_line(date), march_first_ms, rules);
  }
  require_sure_time(dated_line("2026-03-01T08:00:00.5Z"), march_first_ms + 500, rules);
  require_sure_time(dated_line("2026-03-01T08:00:00.999999999999Z"), march_first_ms + 999, rules);
}

TEST_CASE("a time without a zone needs --time-zone") {
  const std::string line = dated_line("2026-03-01 08:00:00");
  require_doubted_time(line, std::nullopt, "--time-zone");
  require_sure_time(line, march_first_ms, in_zone("UTC"));
  require_sure_time(line, march_first_ms - 3'600'000, in_zone("Europe/Berlin"));
  require_sure_time(line, march_first_ms + 12'600'000, in_zone("-03:30"));
  require_sure_time(dated_line("2026-07-01T10:00:00.25"), 1'782'892'800'250, in_zone("Europe/Berlin"));
  for (const char* zone : {"Berlin", "CEST", "+25:00", "../zoneinfo/UTC"})
    REQUIRE_THROWS_AS(in_zone(zone), cli::Failure);
}

TEST_CASE("an hour that summer time repeats or skips is only a guess") {
  const cli::TimeRules berlin = in_zone("Europe/Berlin");
  require_doubted_time(dated_line("2025-10-26 02:30:00"), 1'761'438'600'000, "--time-zone", berlin);
  require_doubted_time(dated_line("2026-03-29 02:30:00"), 1'774'747'800'000, "--time-zone", berlin);
  require_sure_time(dated_line("2025-10-26 01:59:59"), 1'761'436'799'000, berlin);
  require_sure_time(dated_line("2025-10-26 03:00:00"), 1'761'444'000'000, berlin);
}

TEST_CASE("a line whose time is unreadable is kept, and its time is a guess") {
  for (const char* time : {"0", "86400", "946684799", "4398046511104", "-1772352000", "20260301080000", "46082.33",
                           "1e99999", "null", "true", "[1772352000]", R"({"sec":1772352000})"}) {
    require_doubted_time(timed_line(time), std::nullopt, "--time-key");
  }
  for (const char* date : {"", "08:00:00", "2026-03-01", "01/03/2026 08:00:00", "01-03-26T08:00:00Z", "2026-3-1T8:0:0Z",
                           "2026-02-30T08:00:00Z", "2026-03-01T25:00:00Z", "2026-03-01T08:61:00Z", "2026-03-01T08:00Z",
                           "2026-03-01T08:00:00+24:00", "2026-03-01 08:00:00 PM", "2026-03-01 08:00:00 CST",
                           "1970-01-01T00:02:11Z", "Sun Mar  1 08:00:00 2026", "1772352000 s"}) {
    require_doubted_time(dated_line(date), std::nullopt, "--time-key", in_zone("UTC"));
  }
  require_doubted_time(R"({"ts":"yesterday","values":{"a":1}})", std::nullopt, "--time-key");
}

TEST_CASE("several time keys must agree") {
  require_sure_time(R"({"time":"2026-03-01T08:00:00Z","ts":1772352000750,"timestamp":null})", march_first_ms + 750);
  require_doubted_time(R"({"time":"2026-03-01T08:00:00Z","ts":1772352060})", std::nullopt, "--time-key");
  require_doubted_time(R"({"ts":1772352000000,"ts":1772352060000,"values":{}})", std::nullopt, "--time-key");
  require_doubted_time(R"({"time":"2026-02-01 08:00:00","ts":1772352000})", march_first_ms, "--time-key");
}

TEST_CASE("the option --time-key names the one key that counts, or none") {
  const std::string line = R"({"ts":1700000000000,"Zeit":1772352000,"none":1772352000,"values":{}})";
  require_sure_time(line, march_first_ms, {"Zeit", {}});
  require_sure_time(line, std::nullopt, {"none", {}});
  require_sure_time(R"({"ts":86400000,"values":{}})", std::nullopt, {"none", {}});
  require_doubted_time(line, std::nullopt, "--time-key", {"zeit", {}});
}

TEST_CASE("a time that its line calls estimated stays so") {
  const cli::ParsedLine line = cli::parse_line({{}, R"({"ts":1772352000000,"time_quality":"estimated","a":1})", ""});
  REQUIRE(line.unix_ms == march_first_ms);
  REQUIRE(line.is_guess);
}

}  // namespace larder::test
