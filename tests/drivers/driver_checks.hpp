// What every driver is put through.
#pragma once

#include <larder/testing/flash_conformance.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace larder::test {

template <class Flash>
std::string conformance_of(Flash& flash) {
  const char* fault = testing::check_flash_driver(flash);
  return fault != nullptr ? fault : "conforms";
}

inline Status append_number(Journal& journal, uint32_t number) {
  const Reading reading = {number, 0, &number, sizeof number};
  return journal.append(&reading);
}

// Keeps the last ten pending, and returns the numbers of those.
inline std::vector<uint32_t> append_until_refused(Journal& journal, uint32_t count) {
  std::vector<uint32_t> accepted;
  for (uint32_t number = 1; number <= count && append_number(journal, number); ++number) {
    accepted.push_back(number);
    if (accepted.size() <= 10) continue;
    journal.release(journal.head() - 10);
    accepted.erase(accepted.begin());
  }
  return accepted;
}

inline std::vector<uint32_t> pending_numbers(const Journal& journal) {
  std::vector<uint32_t> numbers;
  JournalReader reader(journal, journal.delivered() + 1);
  uint32_t number = 0;
  for (JournalItem item; reader.next(item, &number, sizeof number);) {
    if (item.gap == Gap::none) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace larder::test
