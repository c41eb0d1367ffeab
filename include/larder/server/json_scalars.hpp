// Reads a slice of JSON as a string, a number or a set of named fields. A slice of another kind gives nothing.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "json_slices.hpp"

namespace larder::server::detail {

// True for a string of printable ASCII without escapes, as nearly all are. Those need no decoder.
inline bool is_plain_string(std::string_view slice) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\'; };
  return slice.size() >= 2 && slice.front() == '"' && std::all_of(slice.begin(), slice.end(), plain);
}

// Nothing for invalid UTF-8, a bad escape or a lone surrogate.
inline std::optional<std::string> string_in(std::string_view slice) {
  if (is_plain_string(slice)) return std::string(slice.substr(1, slice.size() - 2));
  if (slice.empty() || slice.front() != '"') return std::nullopt;
  const auto parsed = nlohmann::json::parse(slice, nullptr, false);
  if (!parsed.is_string()) return std::nullopt;
  return parsed.get<std::string>();
}

// A number as it was written, whatever its size.
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  bool negative_exponent = false;
  std::string_view exponent;
};

inline std::optional<NumberText> number_in(std::string_view slice) {
  const auto take = [&slice](char c) {
    const bool found = !slice.empty() && slice.front() == c;
    if (found) slice.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&slice](std::string_view& digits) {
    std::size_t count = 0;
    while (count < slice.size() && slice[count] >= '0' && slice[count] <= '9') ++count;
    digits = slice.substr(0, count);
    slice.remove_prefix(count);
    return count != 0;
  };
  NumberText number;
  number.negative = take('-');
  if (!take_digits(number.whole) || (number.whole.size() > 1 && number.whole.front() == '0')) return std::nullopt;
  if (take('.') && !take_digits(number.fraction)) return std::nullopt;
  if (take('e') || take('E')) {
    number.negative_exponent = !take('+') && take('-');
    if (!take_digits(number.exponent)) return std::nullopt;
  }
  if (!slice.empty()) return std::nullopt;
  return number;
}

// Nothing if the slice is not wholly a `Number`, or is out of its range.
template <typename Number>
std::optional<Number> parse_as(std::string_view slice) {
  Number value{};
  const char* end = slice.data() + slice.size();
  const auto parsed = std::from_chars(slice.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

// The slices of an object's members with these names, in the same order; empty for one that is absent.
template <typename... Names>
std::optional<std::array<std::string_view, sizeof...(Names)>> fields_in(std::string_view object, Names... names) {
  const std::array<std::string_view, sizeof...(Names)> wanted{names...};
  std::array<std::string_view, sizeof...(Names)> found{};
  const bool is_object = for_each_member(object, [&](std::string_view key, std::string_view value) {
    const std::optional<std::string> name = string_in(key);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (name == wanted[i]) found[i] = value;
    }
  });
  if (!is_object) return std::nullopt;
  return found;
}

}  // namespace larder::server::detail
