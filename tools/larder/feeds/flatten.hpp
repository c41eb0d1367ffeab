// A reading's values with nothing nested: {"gps":{"lat":45.2},"depths":[10]} has the leaves gps.lat and depths.0.
#pragma once

#include <functional>
#include <string_view>

namespace larder::cli {

struct Leaf {
  std::string_view key;    // the outermost, as JSON with its quotes
  std::string_view path;   // as the inside of a JSON string
  std::string_view value;  // as JSON. An empty object or array is null
};

// Each leaf repeats its path, so a small reading can flatten to a huge one. The work stops when `visit` returns false.
void for_each_leaf(std::string_view values, const std::function<bool(const Leaf&)>& visit);

}  // namespace larder::cli
