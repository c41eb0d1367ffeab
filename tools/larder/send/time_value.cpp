#include "send/time_value.hpp"

#include <date/date.h>
#include <date/tz.h>
#include <fmt/core.h>

#include <algorithm>
#include <larder/clock/stamp.hpp>
#include <larder/server/batch.hpp>
#include <larder/server/json_scalars.hpp>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

using LocalMs = date::local_time<std::chrono::milliseconds>;

// From the year 2000 to the last that a journal can hold.
TimeValue if_plausible(TimeValue::Kind kind, int64_t unix_ms) {
  const bool is_plausible = unix_ms >= server::earliest_ts && at_unix_ms(unix_ms) != 0;
  return is_plausible ? TimeValue{kind, unix_ms} : TimeValue{};
}

bool take_one_of(std::string_view& text, std::string_view characters) {
  const bool is_there = !text.empty() && characters.find(text.front()) != std::string_view::npos;
  if (is_there) text.remove_prefix(1);
  return is_there;
}

// Works on the digits, because a double holds neither a time in nanoseconds nor most decimal fractions.
TimeValue read_unix_time(const server::detail::NumberText& number) {
  std::string digits = std::string(number.whole).append(number.fraction);
  const size_t zeros = digits.find_first_not_of('0');
  const auto exponent = server::detail::parse_as<int16_t>(number.exponent.empty() ? "0" : number.exponent);
  if (number.negative || zeros == std::string::npos || !exponent) return {};
  digits.erase(0, zeros);
  const long whole_digits = static_cast<long>(number.whole.size()) - static_cast<long>(zeros) +
                            (number.negative_exponent ? -*exponent : *exponent);

  // Seconds, milliseconds, microseconds and nanoseconds. A plausible time has 12 or 13 digits of milliseconds.
  for (const long shift : {3, 0, -3, -6}) {
    const long ms_digits = whole_digits + shift;
    if (ms_digits != 12 && ms_digits != 13) continue;
    digits.resize(static_cast<size_t>(ms_digits), '0');
    TimeValue time = if_plausible(TimeValue::Kind::exact, std::stoll(digits));
    time.unit = shift > 0 ? TimeValue::Unit::seconds : TimeValue::Unit::finer;
    return time;
  }
  return {};
}

// The date library takes fields of any width, and would read 01-03-26 as the year 1. In `shape`, 0 is any digit.
bool has_digit_shape(std::string_view text, std::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(), [](char given, char wanted) {
    return wanted == '0' ? given >= '0' && given <= '9' : given == wanted;
  });
}

// Z or +01:00, or +0100 and +01 as strftime and PostgreSQL write them. mosquitto_sub writes local time and Z+0100.
std::optional<std::chrono::minutes> read_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z") return std::chrono::minutes(0);
  take_one_of(text, "Z");
  const int sign = text.substr(0, 1) == "-" ? -1 : 1;
  if (!take_one_of(text, "+-")) return std::nullopt;
  if (!has_digit_shape(text, "00:00") && !has_digit_shape(text, "0000") && !has_digit_shape(text, "00")) {
    return std::nullopt;
  }
  const int hours = std::stoi(std::string(text.substr(0, 2)));
  const int minutes = text.size() == 2 ? 0 : std::stoi(std::string(text.substr(text.size() - 2)));
  if (hours > 23 || minutes > 59) return std::nullopt;
  return std::chrono::minutes(sign * (60 * hours + minutes));
}

// Takes the date and the time of day off `text`, and leaves the offset.
std::optional<LocalMs> take_local_time(std::string_view& text) {
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  constexpr size_t separator = shape.find('T');
  std::string fields(text.substr(0, shape.size()));
  if (fields.size() > separator && (fields[separator] == ' ' || fields[separator] == 't')) fields[separator] = 'T';
  if (!has_digit_shape(fields, shape)) return std::nullopt;
  const auto two_digits_at = [&fields](size_t at) { return std::stoi(fields.substr(at, 2)); };
  const date::year_month_day day = date::year(std::stoi(fields)) / two_digits_at(5) / two_digits_at(8);
  const std::chrono::hours hours(two_digits_at(11));
  const std::chrono::minutes minutes(two_digits_at(14));
  const std::chrono::seconds seconds(two_digits_at(17));
  if (!day.ok() || hours.count() > 23 || minutes.count() > 59 || seconds.count() > 59) return std::nullopt;
  text.remove_prefix(shape.size());
  std::string fraction(take_one_of(text, ".,") ? text.substr(0, text.find_first_not_of("0123456789")) : "");
  text.remove_prefix(fraction.size());
  fraction.resize(3, '0');
  return date::local_days(day) + hours + minutes + seconds + std::chrono::milliseconds(std::stoi(fraction));
}

TimeValue read_calendar_time(std::string_view text, const TimeZone& zone) {
  const std::optional<LocalMs> local = take_local_time(text);
  if (!local) return {};
  const auto at_offset = [&local](TimeValue::Kind kind, std::chrono::seconds offset) {
    return if_plausible(kind, (local->time_since_epoch() - offset).count());
  };
  if (const auto offset = text.empty() ? zone.offset : read_utc_offset(text)) {
    return at_offset(TimeValue::Kind::exact, *offset);
  }
  if (!text.empty()) return {};
  if (zone.rules == nullptr) return {TimeValue::Kind::without_zone};
  const date::local_info info = zone.rules->get_info(*local);
  const bool is_unique = info.result == date::local_info::unique;
  return at_offset(is_unique ? TimeValue::Kind::exact : TimeValue::Kind::at_clock_change, info.first.offset);
}

}  // namespace

TimeZone find_time_zone(const std::string& name) try {
  const std::optional<std::chrono::minutes> offset = read_utc_offset(name);
  return {offset || name.empty() ? nullptr : date::locate_zone(name), offset};
} catch (const std::runtime_error&) {
  throw Failure(EX_USAGE, fmt::format("--time-zone {} is not in this system's tzdata. Write a zone such as "
                                      "Europe/Berlin or UTC, or an offset such as +01:00",
                                      name));
}

TimeValue read_time_value(std::string_view json, const TimeZone& zone) {
  const std::string text = server::detail::string_in(json).value_or(std::string(json));
  const auto number = server::detail::number_in(text);
  return number ? read_unix_time(*number) : read_calendar_time(text, zone);
}

}  // namespace larder::cli
