// Puts values into a sentence. The kit needs no library for that, so that a team has nothing to link.
#pragma once

#include <sstream>
#include <string_view>

namespace larder::sim {

// Each {} in `form` stands for the next value.
template <class... Values>
std::string words(std::string_view form, const Values&... values) {
  std::ostringstream text;
  [[maybe_unused]] const auto add = [&](const auto& value) {
    const size_t at = form.find("{}");
    text << form.substr(0, at) << value;
    form.remove_prefix(at + 2);
  };
  (add(values), ...);
  return text.str().append(form);
}

}  // namespace larder::sim
