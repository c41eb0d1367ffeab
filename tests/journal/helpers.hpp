// What the journal's Catch2 tests share.
#pragma once

#include "support/catch.hpp"
#include "trial.hpp"

namespace larder::test {

inline Part any_small_part() {
  const Part part = GENERATE(from_range(small_parts));
  return part;
}

inline std::vector<JournalItem> gaps_in(const Journal& journal, uint32_t from = 1) {
  std::vector<JournalItem> gaps;
  for_each_item(journal, from, [&](const JournalItem& item) {
    if (item.gap != Gap::none) gaps.push_back(item);
  });
  return gaps;
}

inline void fill(Trial& trial, size_t size = 16) {
  while (trial.append(size)) {
  }
}

// Appends and delivers until the ring has been round once.
inline void wrap(Trial& trial) {
  while (trial.journal().usage().erases < 2) {
    fill(trial);
    trial.deliver(trial.journal().pending());
  }
}

}  // namespace larder::test

template <>
struct Catch::StringMaker<larder::Status> {
  static std::string convert(larder::Status status) { return status.c_str(); }
};
