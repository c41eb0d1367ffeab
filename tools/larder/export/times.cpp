#include "export/times.hpp"

#include <date/date.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ctime>
#include <larder/server/json_scalars.hpp>

#include "common/failure.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

// By the calendar, so that a year is a whole one in a leap year too. A month before March 31 is February's last day.
std::int64_t length_of_months(std::int64_t months, server::UnixMs until) {
  constexpr std::int64_t most_months = 12'000;  // the calendar's years have 16 bits
  const auto today =
      date::floor<date::days>(date::sys_time<std::chrono::milliseconds>(std::chrono::milliseconds(until)));
  date::year_month_day then = date::year_month_day(today) - date::months(std::min(months, most_months));
  if (!then.ok()) then = then.year() / then.month() / date::last;
  return (today - date::sys_days(then)).count() * day_ms;
}

std::optional<std::int64_t> age_in(std::string_view text, server::UnixMs now) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> units{
      {{"s", second_ms}, {"m", minute_ms}, {"min", minute_ms}, {"h", hour_ms}, {"d", day_ms}, {"w", server::week_ms}}};
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::int64_t count = server::detail::parse_as<std::uint32_t>(text.substr(0, digits)).value_or(0);
  const std::string_view unit = text.substr(digits);
  if (count == 0) return std::nullopt;
  if (unit == "mo") return length_of_months(count, now);
  if (unit == "y") return length_of_months(12 * count, now);
  for (const auto& [name, unit_ms] : units) {
    if (unit == name) return count * unit_ms;
  }
  return std::nullopt;
}

// Takes a leading ".5" or ".500" off `rest`.
std::int64_t take_milliseconds(const char*& rest) {
  if (*rest != '.') return 0;
  std::string digits(rest + 1, std::strspn(rest + 1, "0123456789"));
  rest += 1 + digits.size();
  digits.resize(3, '0');
  return std::stoll(digits);
}

std::optional<server::UnixMs> calendar_time_in(const std::string& text) {
  std::tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%d", &parts);
  std::int64_t fraction_ms = 0;
  if (rest != nullptr && (*rest == 'T' || *rest == ' ')) {
    rest = ::strptime(rest + 1, "%H:%M", &parts);
    if (rest != nullptr && *rest == ':') rest = ::strptime(rest + 1, "%S", &parts);
    if (rest != nullptr) fraction_ms = take_milliseconds(rest);
    if (rest != nullptr && *rest != '\0') rest = ::strptime(rest, "%z", &parts);
  }
  // 31-01-26 would be read as the year 31, and timegm() would move the 30th of February to March.
  if (rest == nullptr || *rest != '\0' || parts.tm_year < 70) return std::nullopt;
  const std::tm given = parts;
  const std::time_t seconds = ::timegm(&parts);
  if (parts.tm_mday != given.tm_mday) return std::nullopt;
  return (seconds - given.tm_gmtoff) * second_ms + fraction_ms;
}

}  // namespace

server::UnixMs wall_clock_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

bool is_age(std::string_view text) { return age_in(text, 0).has_value(); }

std::int64_t parse_age(std::string_view option, const std::string& text) {
  if (const auto age_ms = age_in(text, wall_clock_ms())) return *age_ms;
  throw Failure(EX_USAGE, fmt::format("{} {} is not an age. Write one such as 90s, 15min, 6h, 7d or 2w", option, text));
}

server::UnixMs parse_time(std::string_view option, const std::string& text, server::UnixMs now) {
  // No reading is older, so a smaller number was meant as seconds, or as a date without its dashes.
  constexpr server::UnixMs year_2000 = 946'684'800'000;
  if (const auto ms = server::detail::parse_as<server::UnixMs>(text); ms && *ms >= year_2000) return *ms;
  if (const auto age_ms = age_in(text, now)) return now - std::min(*age_ms, now);
  if (const auto at = calendar_time_in(text)) return *at;
  throw Failure(EX_USAGE,
                fmt::format("{} {} is not a time. Write 2026-01-31, 2026-01-31T12:00 (UTC), "
                            "2026-01-31T12:00+01:00, Unix milliseconds, or an age such as 7d, 52w, 12mo or 1y",
                            option, text));
}

void append_utc(std::string& text, server::UnixMs at) {
  const std::time_t seconds = at / second_ms;
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}-{:02}-{:02} {:02}:{:02}:{:02}.{:03}"), parts.tm_year + 1900,
                 parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, at % second_ms);
}

}  // namespace larder::cli
