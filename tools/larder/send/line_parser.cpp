#include "send/line_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <larder/journal/entry.hpp>
#include <larder/json/scanner.hpp>
#include <larder/server/batch.hpp>
#include <larder/server/json_path.hpp>
#include <larder/server/json_scalars.hpp>

#include "send/json_rewrite.hpp"

namespace larder::cli {
namespace {

struct LineMembers {
  std::vector<JsonMember> times;
  std::string_view ts;  // only if it is among `times`
  std::string_view values;
  int count = 0;
  bool calls_time_a_guess = false;
  bool has_other_time = false;  // under a key that is not read by default

  // The form that `larder inspect` and `larder export` write.
  [[nodiscard]] bool has_ts_and_values() const { return !ts.empty() && !values.empty(); }
};

// As a batch and `larder inspect` say it, and as the receiver's own output does.
bool says_time_is_guessed(const JsonText& key, const JsonText& value) {
  return (key.is("\"time\"") || key.is("\"time_quality\"")) && (value.is("\"estimated\"") || value.is("\"received\""));
}

// Nothing if the line is not one sound object.
std::optional<LineMembers> members_of_line(std::string_view line, const TimeRules& rules) {
  LineMembers members;
  JsonScanner scanner(line.data(), line.size());
  for (JsonText key{}, value{}; scanner.next(key, value); ++members.count) {
    JsonMember member{server::detail::string_in({key.data, key.size}).value_or(""), {value.data, value.size}};
    if (member.name == "values") members.values = member.value;
    if (says_time_is_guessed(key, value)) {
      members.calls_time_a_guess = true;
    } else if (rules.is_time_key(member.name)) {
      if (member.name == "ts") members.ts = member.value;
      members.times.push_back(std::move(member));
    } else if (rules.may_be_time_key(member.name)) {
      members.has_other_time =
          members.has_other_time || read_time_value(member.value, rules.zone).kind != TimeValue::Kind::unreadable;
    }
  }
  if (!scanner.is_sound()) return std::nullopt;
  if (members.times.empty() && rules.key.find('.') != std::string::npos) {
    const std::string_view nested = server::detail::value_at_path(line, rules.key);
    if (!nested.empty()) members.times.push_back({rules.key, nested});
  }
  return members;
}

std::string place_in_item(std::string_view text, size_t byte) {
  if (text.find('\n') == std::string_view::npos) return fmt::format("byte {}", byte);
  const std::string_view before = text.substr(0, byte - 1);
  return fmt::format("its line {}", 1 + std::count(before.begin(), before.end(), '\n'));
}

// The device's scanner says only yes or no, so a fuller parser is asked for the reason.
std::string why_line_is_unsound(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) return "holds a NUL byte: if the input is UTF-16, save it as UTF-8";
  if (line.substr(0, 1) != "{") return "not a JSON object";
  try {
    [[maybe_unused]] const auto parsed = nlohmann::json::parse(line);
  } catch (const nlohmann::json::parse_error& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(": ") + 2);
    return fmt::format("not valid JSON at {}: {}", place_in_item(line, error.byte),
                       cause.substr(0, cause.find("; last read")));
  } catch (const nlohmann::json::out_of_range&) {
    return fmt::format("not valid JSON, or nested more than {} levels deep", max_json_depth);
  }
  return fmt::format("nested more than {} levels deep", max_json_depth);
}

void date_line(const LineMembers& members, const TimeRules& rules, ParsedLine& line) {
  OwnTime own = find_own_time(members.times, rules, members.has_ts_and_values());
  if (members.times.empty() && members.has_other_time) {
    own.doubt =
        "it seems to have a time under a key of its own. Such lines are dated when read, and flagged estimated. Give "
        "--time-key KEY to use that time, or --time-key none to ignore it";
  }
  if (members.times.empty() && !members.has_other_time && rules.key.empty()) {
    line.unnamed_times = find_unnamed_times(line.text, rules);
  }
  line.unix_ms = own.unix_ms;
  // Beside `values`, a ts is meant as Unix milliseconds.
  line.may_be_uptime =
      members.has_ts_and_values() ? own.bare_number == TimeValue::Unit::seconds : own.bare_number.has_value();
  line.is_guess = !own.doubt.empty() || (members.calls_time_a_guess && own.unix_ms);
  if (!own.doubt.empty()) line.notices.push_back(own.doubt);
}

bool has_readable_time(const LineMembers& members, const TimeRules& rules) {
  return std::any_of(members.times.begin(), members.times.end(), [&rules](const JsonMember& time) {
    return read_time_value(time.value, rules.zone).kind != TimeValue::Kind::unreadable;
  });
}

// In this form, a ts that is null or an implausible number is how a device says that it had no time.
void take_ts_and_values(const LineMembers& members, const TimeRules& rules, ParsedLine& line) {
  if (members.calls_time_a_guess) {
    line.unix_ms = 0;
    line.notices.emplace_back(
        "it calls its ts a guess. Such lines are stored whole: the receiver will use its own time, and flag that");
    return;
  }
  const bool is_number = server::detail::number_in(members.ts).has_value();
  if ((is_number || members.ts == "null") && !has_readable_time(members, rules)) {
    // The receiver keeps a time before 2000 as `device_ts`, so a small number is not lost.
    const int64_t given = server::detail::parse_as<int64_t>(members.ts).value_or(0);
    line.unix_ms = given > 0 && given < server::earliest_ts ? given : 0;
    if (is_number) {
      line.notices.emplace_back(
          "its ts is no Unix time from 2000 to 2109. For such lines the receiver will use its own time, and flag that. "
          "Give --time-key none to store them whole, and date them when read");
    }
  } else {
    date_line(members, rules, line);
  }
  if (line.is_guess) return;  // stored whole, so that the ts is not lost
  if (members.count == 2 && members.values.front() == '{') {
    line.values = members.values;
  } else {
    line.notices.emplace_back("it has more than a ts and an object of values. Such lines are stored whole");
  }
}

}  // namespace

ParsedLine parse_line(const ItemSplitter::Item& item, const TimeRules& rules) {
  ParsedLine line;
  line.problem = item.problem;
  if (!line.problem.empty()) return line;

  const std::string_view given = item.text.substr(0, item.text.find_last_not_of(" \t\n") + 1);
  line.text = with_null_for_nan(given);
  if (line.text != given) line.notices.emplace_back("NaN and Infinity are stored as null");
  if (given.find('\n') != std::string_view::npos && is_json_object(line.text.data(), line.text.size())) {
    line.text = without_white_space(line.text);
  }
  const std::optional<LineMembers> members = members_of_line(line.text, rules);
  if (!members) {
    line.problem = why_line_is_unsound(line.text);
    return line;
  }

  line.values = line.text;
  line.has_ts_and_values = members->has_ts_and_values();
  if (line.has_ts_and_values) {
    take_ts_and_values(*members, rules, line);
  } else {
    date_line(*members, rules, line);
  }
  if (line.values.size() > detail::max_payload_size) {
    line.problem =
        fmt::format("the reading has {} bytes, and the limit is {}", line.values.size(), detail::max_payload_size);
  }
  return line;
}

}  // namespace larder::cli
