#include "send/rotation_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

namespace larder::cli {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr size_t least_date_digits = 6;
// A higher number in a name may well be that of another log, as in app-433.log.
constexpr int highest_small_count = 99;

bool is_decimal_digit(char c) { return decimal_digits.find(c) != std::string_view::npos; }

struct NameParts {
  std::string shape;   // with each run of digits as one 0, so that log.9 and log.10 are alike
  std::string digits;  // of all runs
};

NameParts parts_of_name(std::string_view name) {
  NameParts parts;
  for (const char c : name) {
    if (is_decimal_digit(c)) parts.digits += c;
    if (!is_decimal_digit(c)) {
      parts.shape += c;
    } else if (parts.shape.empty() || parts.shape.back() != '0') {
      parts.shape += '0';
    }
  }
  return parts;
}

// With a 0 for each English name of a day or a month, whole or in three letters.
std::string with_calendar_words_as_digits(std::string text) {
  constexpr std::array<std::string_view, 19> words{
      "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",  "Sunday",  "January",  "February", "March",
      "April",  "May",     "June",      "July",     "August", "September", "October", "November", "December"};
  for (const std::string_view word : words) {
    for (const std::string_view form : {word, word.substr(0, 3)}) {
      if (const size_t at = text.find(form); at != std::string::npos) text.replace(at, form.size(), "0");
    }
  }
  return text;
}

// Such as app.log.1, app.log-20260301 and app.log.Tue for app.log, but not app.log.bak.
bool has_rotation_suffix(const std::string& name, const std::string& log) {
  return name.size() > log.size() + 1 && name.rfind(log, 0) == 0 &&
         name.find_first_of("._-", log.size()) == log.size() &&
         with_calendar_words_as_digits(name.substr(log.size())).find_first_not_of("0123456789._-:T") ==
             std::string::npos;
}

// After app-4.log, that is a small count, and after app-120.log one up to 121. After a date, it is another date.
bool may_follow_in_rotation(const std::string& name, const std::string& example, const std::string& log) {
  // Beside sensor1.log, sensor2.log is another log.
  if (are_named_alike(example, log)) return false;
  // Only what rotation has added may differ, and not a number in the log's own name.
  const auto own_size =
      static_cast<size_t>(std::mismatch(log.begin(), log.end(), example.begin(), example.end()).first - log.begin());
  if (name.compare(0, own_size, log, 0, own_size) != 0) return false;
  const NameParts given = parts_of_name(example.substr(own_size));
  const NameParts next = parts_of_name(name.substr(own_size));
  if (next.shape != given.shape || next.digits.empty()) return false;
  const bool is_date = given.digits.size() >= least_date_digits;
  if (is_date != (next.digits.size() >= least_date_digits)) return false;
  if (!is_date) return std::stoi(next.digits) <= std::max(std::stoi(given.digits) + 1, highest_small_count);
  return next.digits.size() == given.digits.size() || next.digits.front() == given.digits.front();
}

// app.bak and app-old.log are for app.log, and app2.log is not.
bool is_named_after(const std::string& name, const std::string& log) {
  const std::string stem = std::filesystem::path(log).stem();
  return name.rfind(stem, 0) == 0 && std::isalnum(static_cast<unsigned char>(name[stem.size()])) == 0;
}

}  // namespace

bool RotationNames::is_rotation(const std::string& name) const {
  return has_rotation_suffix(name, log) ||
         std::any_of(examples.begin(), examples.end(),
                     [&](const std::string& example) { return may_follow_in_rotation(name, example, log); });
}

bool RotationNames::is_kin(const std::string& name) const { return is_named_after(name, log) || is_rotation(name); }

bool RotationNames::is_likely(const std::string& name) const {
  if (const auto number = number_in_name(name, log)) return number->is_date || number->value <= highest_small_count;
  constexpr size_t day_digits = 8;  // the year may come last
  const std::string digits = parts_of_name(name).digits;
  return digits.size() == parts_of_name(log).digits.size() + day_digits &&
         digits.compare(digits.size() - 4, 2, "20") == 0;
}

bool RotationNames::may_be_learnt(const std::string& name) const {
  return !has_rotation_suffix(name, log) && may_follow_in_rotation(name, name, log);
}

bool RotationNames::learn(const std::string& name) {
  if (!may_be_learnt(name)) return false;
  const auto alike = std::find_if(examples.begin(), examples.end(), [&](const std::string& example) {
    return may_follow_in_rotation(name, example, log) || may_follow_in_rotation(example, name, log);
  });
  if (alike == examples.end()) {
    constexpr size_t most_examples = 8;
    if (examples.size() == most_examples) examples.erase(examples.begin());
    examples.push_back(name);
    return true;
  }
  const bool is_higher = std::pair(name.size(), name) > std::pair(alike->size(), *alike);
  if (is_higher) *alike = name;
  return is_higher;
}

bool are_named_alike(const std::string& name, const std::string& other) {
  return parts_of_name(name).shape == parts_of_name(other).shape;
}

std::optional<NameNumber> number_in_name(const std::string& name, const std::string& log) {
  if (!is_named_after(name, log)) return std::nullopt;
  const size_t own_size = name.rfind(log, 0) == 0 ? log.size() : std::filesystem::path(log).stem().native().size();
  const std::string added = name.substr(own_size);
  auto [shape, digits] = parts_of_name(added);
  if (digits.empty()) return std::nullopt;
  shape.insert(0, name, 0, own_size);
  if (digits.size() < least_date_digits) {
    const bool is_one_number = added.find(digits) != std::string::npos;
    return is_one_number ? std::optional(NameNumber{shape, std::stoi(digits), false}) : std::nullopt;
  }
  constexpr size_t year_digits = 4;
  const bool starts_with_year =
      digits.rfind("20", 0) == 0 && added.find(digits.substr(0, year_digits)) == added.find_first_of(decimal_digits);
  if (!starts_with_year) return std::nullopt;
  // The parts of a date and time have two digits each. A digit more is a count, which may go either way.
  constexpr size_t most_digits = 18;
  digits.resize(digits.size() - digits.size() % 2);
  digits.resize(most_digits, '0');
  return NameNumber{shape, std::stoll(digits), true};
}

}  // namespace larder::cli
