// The name of the sensor behind a gateway that a reading came from. docs/operators/gateways.md gives the rules.
#pragma once

#include "../forward/encoder.hpp"
#include "json_path.hpp"
#include "text.hpp"
#include "values.hpp"

namespace larder::server {

// A longer name is cut, and ends with a hash of the whole.
inline constexpr std::size_t max_whole_child_name = 120;
inline constexpr std::size_t max_child_name_bytes = 127;

namespace detail {

// In plain decimals, so that 7, 7.0 and 0.7e1 are one name. No digit is lost, however many there are.
inline std::string number_as_name(std::string_view slice, const NumberText& number) {
  constexpr std::int32_t most_zeros = 64;
  const bool is_integer = number.fraction.empty() && number.exponent.empty();
  if (is_integer && slice.size() <= most_zeros && slice != "-0") return std::string(slice);
  std::string text = canonical_number(slice, number);
  const std::size_t end = text.find('e');
  const auto power = end != std::string::npos ? parse_as<std::int32_t>(text.substr(end + 1)) : std::nullopt;
  if (!power || *power > most_zeros || *power < -most_zeros) return text;
  text.resize(end);
  if (*power >= 0) return text.append(static_cast<std::size_t>(*power), '0');
  const std::size_t sign = number.negative ? 1 : 0;
  const auto decimals = static_cast<std::size_t>(-*power);
  if (end - sign <= decimals) text.insert(sign, decimals + 1 - (end - sign), '0');
  return text.insert(text.size() - decimals, ".");
}

inline std::string value_as_name(std::string_view slice) {
  if (std::optional<std::string> text = string_in(slice)) return std::move(*text);
  if (const auto number = number_in(slice)) return number_as_name(slice, *number);
  const auto parsed = nlohmann::json::parse(slice, nullptr, false);
  return parsed.is_discarded() ? std::string(slice) : parsed.dump();
}

// The value at `path` of an object, if this member of the object has it.
inline std::string_view value_in_member(std::string_view key, std::string_view value, std::string_view path) {
  if (path.substr(0, key.size()) != key) return {};
  if (path.size() == key.size()) return value;
  return path[key.size()] == '.' ? value_at_path(value, path.substr(key.size() + 1)) : std::string_view();
}

// The bytes in the first character of `text` if it is a control character, and otherwise 0. That includes those which
// break a line, turn the direction of the text or show as nothing. Joiners stay, since some scripts spell with them.
inline std::size_t control_character_size(std::string_view text) {
  // UTF-8 sorts as its characters do.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> ranges{{
      {{"\0", 1}, "\x1f"},
      {"\x7f", "\x7f"},
      {"\xc2\x80", "\xc2\x9f"},          // U+0080 to U+009F
      {"\xd8\x9c", "\xd8\x9c"},          // U+061C
      {"\xe2\x80\x8b", "\xe2\x80\x8b"},  // U+200B
      {"\xe2\x80\x8e", "\xe2\x80\x8f"},  // U+200E and U+200F
      {"\xe2\x80\xa8", "\xe2\x80\xae"},  // U+2028 to U+202E
      {"\xe2\x81\xa0", "\xe2\x81\xaf"},  // U+2060 to U+206F
      {"\xef\xbb\xbf", "\xef\xbb\xbf"},  // U+FEFF
  }};
  if (text.front() >= ' ' && text.front() <= '~') return 0;
  for (const auto& [first, last] : ranges) {
    const std::string_view character = text.substr(0, first.size());
    if (character >= first && character <= last) return character.size();
  }
  return 0;
}

// The escapes keep different values apart, and control characters out of terminals and text columns.
inline void append_name_part(std::string& name, std::string_view text, bool is_one_of_several) {
  if (text.empty()) name += R"("")";
  if (text == R"("")") name += '\\';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (const std::size_t size = control_character_size(text.substr(at)); size != 0) {
      name += escaped(text.substr(at, size));
      at += size - 1;
    } else {
      if (byte == '\\' || (byte == '/' && is_one_of_several)) name += '\\';
      name += text[at];
    }
  }
}

// A name that was cut is longer than any whole one, so it cannot be taken for one.
inline void cut_long_name(std::string& name) {
  constexpr std::size_t hash_digits = 16;
  if (name.size() <= max_whole_child_name) return;
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  std::size_t end = max_child_name_bytes - hash_digits - 1;
  while ((static_cast<unsigned char>(name[end]) & 0xc0U) == 0x80) --end;  // not inside a character
  std::array<char, hash_digits> digits{};
  std::to_chars(digits.data(), digits.data() + hash_digits, hash | std::uint64_t{1} << 63U, 16);
  name.resize(end);
  name.append("~").append(digits.data(), hash_digits);
}

}  // namespace detail

inline bool is_child_key(const std::string& text) {
  return larder::is_valid_child_key(text.c_str()) && detail::storable_text(text) == text;
}

// The keys of a `child_key`, such as "model,id".
class ChildKeys {
 public:
  explicit ChildKeys(std::string_view list) {
    while (!list.empty()) {
      std::string_view key = list.substr(0, list.find(','));
      list.remove_prefix(std::min(list.size(), key.size() + 1));
      key = key.substr(0, key.find_last_not_of(' ') + 1);
      keys_.emplace_back(key.substr(std::min(key.size(), key.find_first_not_of(' '))));
    }
  }

  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }

  // `values` must have no values_problem(). Empty if it has none of the keys, as a gateway's own reading has not.
  [[nodiscard]] std::string name_in(std::string_view values) const {
    std::vector<std::string_view> found(keys_.size());
    std::string_view inner;
    detail::for_each_named_value(values, [&](std::string_view key, std::string_view value) {
      if (key == "values" && inner.empty()) inner = value;
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (found[i].empty()) found[i] = detail::value_in_member(key, value, keys_[i]);
      }
    });
    const auto is_missing = [](std::string_view value) { return value.empty() || value == "null"; };
    // `larder send` keeps the wrapper of a line whose time is in doubt.
    if (std::all_of(found.begin(), found.end(), is_missing)) return inner.empty() ? "" : name_in(inner);
    std::string name;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (i != 0) name += '/';
      if (!is_missing(found[i])) detail::append_name_part(name, detail::value_as_name(found[i]), found.size() > 1);
    }
    detail::cut_long_name(name);
    return name;
  }

 private:
  std::vector<std::string> keys_;
};

}  // namespace larder::server
