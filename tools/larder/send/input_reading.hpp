// A reading on its way from an input to the journal.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "send/item_splitter.hpp"
#include "send/reading_time.hpp"

namespace larder::cli {

// An input, as a journal knows it.
struct Source {
  std::string name;
  bool is_lasting = false;  // a later run can go on where this one stops
};

// How far the journal has a source's readings.
struct Bookmark {
  std::string place;      // in the source's own words; empty if the journal has not heard of it
  uint32_t last_seq = 0;  // of the reading that ends there
  // The paths and places of logs with its name in other folders, if they were read later than it. The latest is first.
  std::vector<std::pair<std::string, std::string>> namesakes{};
};

// A place may have more lines than its first, for what its source seldom changes. A reading carries only the first.
inline std::string moved_place(const std::string& place, const std::string& first_line) {
  return first_line + place.substr(std::min(place.find('\n'), place.size()));
}

struct InputReading {
  InputPlace place;
  ReadingTime time;
  std::string values;
  std::string source_place{};  // where its source stands after it; no other of its readings has the same
  int64_t read_ms = 0;         // the best guess at the Unix time when it was read
};

}  // namespace larder::cli
