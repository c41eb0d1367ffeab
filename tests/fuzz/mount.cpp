// Any bytes either are refused and left alone, or mount as a journal that reads to its end and keeps what it accepts.
#include "fuzz.hpp"
#include "images.hpp"

void larder::test::fuzz(std::string_view input) {
  Chip chip = chip_from(input);
  Journal journal;
  if (!journal.begin(chip.region(), 1, fuzzed_label)) {
    return insist(chip.flash().counters().operations() == 0, "a refused region was written");
  }
  insist(journal.delivered() <= journal.head(), "delivered is past the head");
  for_each_item(journal, 1, [](const JournalItem& /*item*/) {});
  journal.usage();
  journal.release(journal.head());
  const Reading reading = {7, 7, "a new reading", 13};
  for (int i = 0; i < 20 && journal.append(&reading); ++i) {
    for_each_item(journal, journal.head(), [&](const JournalItem& item) {
      insist(item.gap == Gap::none && fingerprint(item.reading) == fingerprint(reading), "an accepted reading is lost");
    });
  }
  insist(chip.flash().misuse().empty(), chip.flash().misuse().c_str());
}
