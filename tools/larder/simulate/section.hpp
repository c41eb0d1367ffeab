// One object of a user's JSON file. It hands out values that are in range, and names the key of any that is not.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/failure.hpp"

namespace larder::sim {

// Each getter leaves `value` alone if the key is absent.
class Section {
 public:
  // `where` goes before each key in a message, as in "farm.json: link.".
  Section(const nlohmann::json& json, std::string where) : json_(json), where_(std::move(where)) {}

  [[noreturn]] void refuse(std::string_view key, std::string_view why) const {
    throw cli::Failure(EX_DATAERR, fmt::format("{}{} {}", where_, key, why));
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view expected, const nlohmann::json& found) const {
    refuse(key, fmt::format("must be {}, not {:.60}", expected, found.dump(-1, ' ', true)));
  }

  const nlohmann::json* find(const char* key) {
    known_.emplace_back(key);
    const auto found = json_.find(key);
    return found == json_.end() ? nullptr : &*found;
  }

  void number(const char* key, double& value, double low, double high) {
    const nlohmann::json* found = find(key);
    if (found == nullptr) return;
    if (!is_within(*found, low, high)) refuse(key, fmt::format("a number from {} to {}", low, high), *found);
    value = *found;
  }

  template <class Integer>
  void integer(const char* key, Integer& value, int64_t low, int64_t high) {
    const nlohmann::json* found = find(key);
    if (found == nullptr) return;
    if (!is_within(*found, static_cast<double>(low), static_cast<double>(high)) ||
        std::trunc(found->get<double>()) != found->get<double>()) {
      refuse(key, fmt::format("a whole number from {} to {}", low, high), *found);
    }
    value = static_cast<Integer>(found->get<double>());
  }

  void seconds(const char* key, int64_t& value_ms, double low_s, double high_s) {
    double value_s = static_cast<double>(value_ms) / 1000;
    number(key, value_s, low_s, high_s);
    value_ms = std::llround(value_s * 1000);
  }

  void flag(const char* key, bool& value) {
    const nlohmann::json* found = find(key);
    if (found != nullptr && !found->is_boolean()) refuse(key, "true or false", *found);
    if (found != nullptr) value = *found;
  }

  void text(const char* key, std::string& value) {
    const nlohmann::json* found = find(key);
    if (found != nullptr && !found->is_string()) refuse(key, "text in quotes", *found);
    if (found != nullptr) value = *found;
  }

  // The first choice is the default.
  std::string choice(const char* key, std::initializer_list<std::string_view> choices) {
    std::string value(*choices.begin());
    text(key, value);
    if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
      refuse(key, fmt::format("one of {}", fmt::join(choices, ", ")), value);
    }
    return value;
  }

  template <class Read>
  void section(const char* key, const Read& read) {
    if (const nlohmann::json* found = find(key)) enter(key, *found, read);
  }

  template <class Read>
  void enter(std::string_view key, const nlohmann::json& json, const Read& read) const {
    if (!json.is_object()) refuse(key, "an object", json);
    Section inner(json, fmt::format("{}{}.", where_, key));
    read(inner);
    inner.refuse_unknown_keys();
  }

  // A misspelt key would otherwise simulate something else than was meant.
  void refuse_unknown_keys() const {
    for (const auto& item : json_.items()) {
      if (std::find(known_.begin(), known_.end(), item.key()) != known_.end()) continue;
      refuse(fmt::format("{:.60}", nlohmann::json(item.key()).dump(-1, ' ', true)),
             fmt::format("is not a key; those that go there are {}", fmt::join(known_, ", ")));
    }
  }

  static bool is_within(const nlohmann::json& json, double low, double high) {
    return json.is_number() && json.get<double>() >= low && json.get<double>() <= high;
  }

 private:
  const nlohmann::json& json_;
  std::string where_;
  std::vector<std::string_view> known_;
};

}  // namespace larder::sim
