// Reading a large journal in stretches gives what a device's own reader does.
#include "inspect/journal_items.hpp"

#include <fmt/core.h>

#include <larder/flash/ram_flash.hpp>
#include <random>

#include "support/catch.hpp"

namespace larder::test {

TEST_CASE("a journal read in stretches has the same readings and gaps, however it is damaged") {
  const uint32_t seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  constexpr uint32_t sector_size = 512;
  std::vector<uint8_t> bytes(size_t{100} * sector_size, 0xFF);
  RamFlash flash(bytes.data(), bytes.size(), sector_size);
  Journal journal;
  REQUIRE(journal.begin(flash, 1));
  for (uint64_t left = 1500 + random() % 3000; left != 0; --left) {
    const Reading reading{left, 0, "abcd", 4};
    journal.release(journal.head());
    if (!journal.append(&reading)) FAIL("an append failed");
    if (random() % 500 != 0) continue;
    bytes[journal.ring().start_of(journal.state().newest.ordinal) + journal.state().write_offset - 1] ^= 1;  // torn
    REQUIRE(journal.open(flash));
  }
  for (int i = 0; i < 10; ++i) {
    bytes[random() % bytes.size()] ^= 1;
    flash.erase(static_cast<uint32_t>(random() % 100));
  }
  REQUIRE(journal.open(flash));
  REQUIRE_FALSE(cli::stretch_ends(journal).empty());

  const auto describe = [](const JournalItem& item) {
    return fmt::format("{}-{} {} {}\n", item.first, item.last, static_cast<int>(item.gap),
                       item.gap == Gap::none ? item.reading.stamp : 0);
  };
  const auto from = static_cast<uint32_t>(seed % 2 == 0 ? 1 : 1 + random() % journal.head());
  std::string expected;
  JournalReader reader(journal, from);
  for (JournalItem item{}; reader.next(item, nullptr, 0);) expected += describe(item);
  std::string found;
  cli::for_each_journal_item(journal, from, [&](const JournalItem& item) { found += describe(item); });
  CHECK((found == expected));
}

}  // namespace larder::test
