#include "send/line_parser.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <larder/clock/stamp.hpp>
#include <larder/journal/entry.hpp>
#include <larder/json/scanner.hpp>
#include <nlohmann/json.hpp>

namespace larder::cli {
namespace {

// From the year 2000, before which the receiver believes no time, to the last that a journal can hold.
bool is_plausible_ms(double ms) { return ms >= 946'684'800'000.0 && ms < static_cast<double>(detail::one_epoch); }

struct LineMembers {
  std::string_view ts;
  std::string_view values;
  int ts_count = 0;
  int count = 0;
  bool calls_ts_a_guess = false;
  bool is_sound = false;
};

// As a batch and `larder inspect` say it, and as the receiver's own output does.
bool says_time_is_guessed(const JsonText& key, const JsonText& value) {
  return (key.is("\"time\"") || key.is("\"time_quality\"")) && (value.is("\"estimated\"") || value.is("\"received\""));
}

LineMembers members_of_line(std::string_view line) {
  LineMembers members;
  JsonScanner scanner(line.data(), line.size());
  for (JsonText key{}, value{}; scanner.next(key, value); ++members.count) {
    if (key.is("\"values\"")) members.values = {value.data, value.size};
    if (says_time_is_guessed(key, value)) members.calls_ts_a_guess = true;
    if (key.is("\"ts\"")) {
      members.ts = {value.data, value.size};
      ++members.ts_count;
    }
  }
  members.is_sound = scanner.is_sound();
  return members;
}

// A byte-order mark may start any line, as it does where files were joined with cat.
std::string_view trimmed_line(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line.substr(0, byte_order_mark.size()) == byte_order_mark) line.remove_prefix(byte_order_mark.size());
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

// The device's scanner says only yes or no, so a fuller parser is asked for the reason.
std::string why_line_is_unsound(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) return "holds a NUL byte: if the input is UTF-16, save it as UTF-8";
  if (line.front() != '{') return "not a JSON object";
  try {
    [[maybe_unused]] const auto parsed = nlohmann::json::parse(line);
  } catch (const nlohmann::json::parse_error& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(": ") + 2);
    return fmt::format("not valid JSON at byte {}: {}", error.byte, cause.substr(0, cause.find("; last read")));
  } catch (const nlohmann::json::out_of_range&) {
    return fmt::format("not valid JSON, or nested more than {} levels deep", max_json_depth);
  }
  return fmt::format("nested more than {} levels deep", max_json_depth);
}

// The unit in which this would be a plausible time, if that is not milliseconds.
const char* mistaken_time_unit(double ts) {
  if (is_plausible_ms(ts * 1e3)) return "seconds";
  if (is_plausible_ms(ts / 1e3)) return "microseconds";
  return is_plausible_ms(ts / 1e6) ? "nanoseconds" : nullptr;
}

void date_line(std::string_view ts, ParsedLine& line) {
  const bool is_number = ts.front() == '-' || (ts.front() >= '0' && ts.front() <= '9');
  // A double is exact for every time that can be stored.
  const double ms = is_number ? std::strtod(std::string(ts).c_str(), nullptr) : 0;
  if (!is_number && ts != "null") {
    line.problem = fmt::format("ts is {:.40}, but must be a number of Unix milliseconds, or null", ts);
  } else if (const char* unit = mistaken_time_unit(ms)) {
    line.problem = fmt::format("ts is {:.40}, which looks like {}, but must be Unix milliseconds", ts, unit);
  } else if (is_plausible_ms(ms)) {
    line.unix_ms = static_cast<int64_t>(ms);
  } else if (is_number) {
    line.notice = "a ts before 2000 or after 2109 counts as no time: the receiver will use its own, and flag that";
  }
}

}  // namespace

ParsedLine parse_line(std::string_view line, int64_t arrival_ms) {
  ParsedLine parsed;
  std::string_view values = trimmed_line(line);
  if (values.empty()) return parsed;

  const LineMembers members = members_of_line(values);
  if (!members.is_sound) {
    parsed.problem = why_line_is_unsound(values);
  } else if (members.ts.empty() || members.values.empty()) {
    parsed.unix_ms = arrival_ms;
    if (!members.ts.empty()) parsed.notice = "an object with ts but no values is stored whole, and stamped on arrival";
  } else if (members.ts_count > 1) {
    parsed.problem = "has more than one ts";
  } else if (members.calls_ts_a_guess) {
    // Any time that a journal is given arrives as `synced`.
    parsed.notice =
        "a line that calls its ts a guess is stored whole: the receiver will use its own time, and flag that";
  } else {
    if (members.count == 2 && members.values.front() == '{') {
      values = members.values;
    } else {
      parsed.notice = "an object with more than a ts and an object of values is stored whole, and dated by its ts";
    }
    date_line(members.ts, parsed);
  }
  if (parsed.problem.empty() && values.size() > detail::max_payload_size) {
    parsed.problem =
        fmt::format("the reading has {} bytes, and the limit is {}", values.size(), detail::max_payload_size);
  }
  if (parsed.problem.empty()) parsed.values = values;
  return parsed;
}

}  // namespace larder::cli
