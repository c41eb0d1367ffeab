// Finds a value at any depth of a reading.
#pragma once

#include "json_slices.hpp"
#include "values.hpp"

namespace larder::server::detail {

// Calls visit(name, value) for each member of an object, and for each element of an array, named by its index.
template <class Visit>
void for_each_named_value(std::string_view json, const Visit& visit) {
  std::size_t index = 0;
  for_each_element(json, [&](std::string_view value) { visit(std::to_string(index++), value); });
  for_each_member(json, [&](std::string_view key, std::string_view value) {
    if (key.find('\\') == std::string_view::npos) return visit(key.substr(1, key.size() - 2), value);
    visit(string_in(key).value_or(""), value);
  });
}

// `path` has keys and array indexes with dots between, as in rx.0.time. A key may have dots of its own. Empty if there
// is no such value. `json` must be sound.
inline std::string_view value_at_path(std::string_view json, std::string_view path) {
  std::string_view found;
  for_each_named_value(json, [&](std::string_view name, std::string_view value) {
    if (!found.empty() || path.substr(0, name.size()) != name) return;
    if (path.size() == name.size()) {
      found = value;
    } else if (path[name.size()] == '.') {
      found = value_at_path(value, path.substr(name.size() + 1));
    }
  });
  return found;
}

}  // namespace larder::server::detail
