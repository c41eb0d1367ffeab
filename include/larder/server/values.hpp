// A reading's `values`: which texts can be stored, and when two texts mean the same.
#pragma once

#include <utility>
#include <vector>

#include "json_scalars.hpp"

namespace larder::server {

// The object itself is the first level. This also bounds the recursion below.
inline constexpr int max_values_depth = 16;
// The longest text that is known again in another spelling.
inline constexpr std::size_t max_respelt_bytes = std::size_t{128} << 10;

namespace detail {

inline std::string_view json_problem(std::string_view slice, int depth_left) {
  constexpr std::string_view not_json = "values is not valid JSON";
  const char kind = slice.front();
  if (kind == '"') return is_plain_string(slice) || string_in(slice) ? "" : "values holds invalid text";
  if (kind != '{' && kind != '[') {
    return number_in(slice) || slice == "null" || slice == "true" || slice == "false" ? "" : not_json;
  }
  if (depth_left == 0) return "values is nested too deeply";

  std::string_view problem;
  const auto check = [&](auto... parts) {
    ((problem = problem.empty() ? json_problem(parts, depth_left - 1) : problem), ...);
  };
  const bool laid_out = kind == '{' ? for_each_member(slice, check) : for_each_element(slice, check);
  return laid_out ? problem : not_json;
}

// Significant digits and a power of ten: exact at any size, and the same for 55, 55.0 and 5.5e1.
inline std::string canonical_number(std::string_view slice, const NumberText& number) {
  const std::string digits = std::string(number.whole).append(number.fraction);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  const std::size_t end = digits.find_last_not_of('0') + 1;

  const auto written = parse_as<std::int32_t>(number.exponent.empty() ? "0" : number.exponent);
  if (!written) return std::string(slice);
  const std::int64_t power = std::int64_t{number.negative_exponent ? -*written : *written} +
                             static_cast<std::int64_t>(number.whole.size()) - static_cast<std::int64_t>(end);
  return (number.negative ? "-" : "") + digits.substr(first, end - first) + 'e' + std::to_string(power);
}

// One spelling for all texts that mean the same. It is only ever compared.
inline std::string canonical(std::string_view slice, int depth_left) {
  if (const auto text = string_in(slice)) return '"' + std::to_string(text->size()) + ':' + *text;
  if (const auto number = number_in(slice)) return canonical_number(slice, *number);
  if (depth_left == 0) return std::string(slice);

  std::vector<std::pair<std::string, std::string>> parts;
  const auto member = [&](std::string_view key, std::string_view value) {
    parts.emplace_back(canonical(key, 0), canonical(value, depth_left - 1));
  };
  const auto element = [&](std::string_view value) { parts.emplace_back("", canonical(value, depth_left - 1)); };
  const bool is_object = for_each_member(slice, member);
  if (!is_object && !for_each_element(slice, element)) return std::string(slice);

  // Stable: the order of an array matters, and so does that of a repeated key.
  std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::string joined(1, is_object ? '{' : '[');
  for (const auto& [key, value] : parts) joined.append(key).append(value).append(",");
  return joined + ')';
}

}  // namespace detail

// Why this text cannot be a reading's values. Empty if it can.
inline std::string_view values_problem(std::string_view values) {
  if (values.empty()) return "values is missing";
  if (values.front() != '{') return "values is not an object";
  return detail::json_problem(values, max_values_depth);
}

// True if the texts differ only in white space, the order of keys, or the spelling of strings and numbers. To find that
// out takes many times their size, so a text that is huge, or far longer than the other, must match byte for byte.
inline bool same_values(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const std::size_t longest = std::min(max_respelt_bytes, 16 * std::min(a.size(), b.size()) + 256);
  return std::max(a.size(), b.size()) <= longest &&
         detail::canonical(a, max_values_depth) == detail::canonical(b, max_values_depth);
}

// True for {"kind":N,"base64":"..."}: a reading that came as bytes.
inline bool is_undecoded(std::string_view values) {
  int members = 0;
  detail::for_each_member(values, [&members](std::string_view, std::string_view) { ++members; });
  const auto fields = detail::fields_in(values, "kind", "base64");
  return members == 2 && fields && detail::number_in((*fields)[0]) && detail::string_in((*fields)[1]);
}

// True for an undecoded struct, which other firmware could decode. Kind 0 is bytes that were appended as such.
inline bool is_decodable(std::string_view values) {
  return is_undecoded(values) && !same_values(detail::fields_in(values, "kind")->front(), "0");
}

}  // namespace larder::server
