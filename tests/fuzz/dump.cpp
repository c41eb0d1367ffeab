// Any dump is searched, and its readings written as JSON, without a fault.
#include "inspect/dump.cpp"

#include "fuzz.hpp"
#include "images.hpp"
#include "inspect/reading_lines.cpp"

void larder::test::fuzz(std::string_view input) {
  Chip chip = chip_from(input);
  const std::string dump(chip.flash().bytes().begin(), chip.flash().bytes().end());
  const cli::DumpContents contents = cli::find_journals(dump);
  for (const cli::FoundJournal& found : contents.journals) {
    const cli::ReadingLines lines(contents, found, rc_tick());
    found.for_each_item(1, [&](const JournalItem& item) {
      if (item.gap != Gap::none) return;
      const std::string line = lines.line(item.reading);
      insist(line.find('\n') == std::string::npos, "a reading takes two lines");
    });
  }
}
