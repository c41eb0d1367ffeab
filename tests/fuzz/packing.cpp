// Any JSON objects that a lane appends come back byte for byte, however their numbers are spelt and their keys vary.
#include <larder/journal/packing.hpp>
#include <larder/json/scanner.hpp>

#include "fuzz.hpp"
#include "journal/chip.hpp"
#include "journal/promises.hpp"
#include "journal/texts.hpp"

// The input is tried as lines of JSON, and also steers a generator, since few inputs are JSON by themselves.
void larder::test::fuzz(std::string_view input) {
  std::vector<std::string> texts = texts_from(input);
  for (size_t start = 0, end = 0; start < input.size(); start = end + 1) {
    end = std::min(input.find('\n', start), input.size());
    if (is_json_object(input.data() + start, end - start)) texts.emplace_back(input.substr(start, end - start));
  }
  Chip chip({"", {4096, 16, 1, 0xFF}, false});
  Journal journal;
  insist(journal.begin(chip.region(), 1) == Status::ok, "a blank region was refused");
  const detail::LanePacking packing(&detail::Decoders<>::decode);
  for (const std::string& text : texts) {
    const Reading reading = {0, json_kind, text.data(), text.size()};
    insist(journal.append(&reading, 1, &packing) == Status::ok, "a text was refused");
  }
  for_each_item(journal, 1, [&](const JournalItem& item) {
    insist(item.gap == Gap::none && text_of(item.reading) == texts.at(item.first - 1), "a text has changed",
           item.first);
  });
}
