// Compares what a database holds with the lines that `larder send` accepted.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "rig/database.hpp"

namespace larder::rig {

// The input line that each seq was given to.
using Accepted = std::map<uint64_t, std::string>;

struct Audit {
  // Each accepted reading is one of these four.
  size_t intact = 0;   // stored with its values, and with its time if it had one that could be right
  size_t altered = 0;  // stored, but not so
  size_t lost = 0;     // declared lost
  size_t missing = 0;  // neither stored nor declared
  // Rows beyond one for each accepted reading.
  size_t surplus = 0;
  size_t conflicts = 0;

  // Every reading is there once, as it was given, and nothing else is.
  [[nodiscard]] bool exact() const { return altered + lost + missing + surplus + conflicts == 0; }
};

// Looks at one stream, or at the whole database if `stream` is empty.
Audit audit(Database& database, const Accepted& accepted, const std::string& stream = "");

}  // namespace larder::rig
