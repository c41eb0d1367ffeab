#include "send/rotation_names.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <larder/server/json_scalars.hpp>

namespace larder::cli {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr size_t least_date_digits = 6;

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

}  // namespace

bool has_rotation_suffix(const std::string& name, const std::string& log) {
  return name.size() > log.size() + 1 && name.rfind(log, 0) == 0 &&
         name.find_first_of("._-", log.size()) == log.size() &&
         name.find_first_not_of("0123456789._-:T", log.size()) == std::string::npos;
}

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
  return is_date ? next.digits.front() == given.digits.front() : std::stoi(next.digits) <= std::stoi(given.digits) + 1;
}

bool is_named_after(const std::string& name, const std::string& log) {
  const std::string stem = std::filesystem::path(log).stem();
  return name.rfind(stem, 0) == 0 && std::isalnum(static_cast<unsigned char>(name[stem.size()])) == 0;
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

int64_t rank_of_name(const std::string& name) {
  const size_t end = name.find_last_of(decimal_digits) + 1;
  const size_t start = end == 0 ? 0 : name.find_last_not_of(decimal_digits, end - 1) + 1;
  const int64_t number = server::detail::parse_as<int64_t>(name.substr(start, end - start)).value_or(0);
  const bool is_count = end - start <= 4 && start != 0 && name[start - 1] == '.';
  return is_count ? -number : number;
}

}  // namespace larder::cli
