// Runs of numbered readings, as a producer writes them and as the database should have them.
#pragma once

#include <fstream>

#include "support/test_rig.hpp"

namespace larder::test {

inline std::string numbered_lines(size_t first, size_t last) {
  std::string lines;
  for (size_t n = first; n <= last; ++n) lines += numbered_reading(n) + '\n';
  return lines;
}

inline void add_to_file(const std::filesystem::path& path, const std::string& text) {
  std::ofstream(path, std::ios::app) << text;
}

inline void await_rows(const TestRig& rig, size_t count) {
  REQUIRE(rig::eventually([&] { return rig.stored() >= count; }));
}

// The readings 1 to `count`, in any order.
inline void require_each_number_once(const TestRig& rig, size_t count) {
  const std::string all = std::to_string(count);
  REQUIRE(rig.database().run("SELECT count(*), count(DISTINCT payload ->> 'n'), max(payload ->> 'n') FROM readings") ==
          std::vector<rig::Database::Row>{{all, all, all}});
}

}  // namespace larder::test
