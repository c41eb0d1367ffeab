// Readings that are stored as their differences from a base.
#include <larder/journal/packing.hpp>

#include "helpers.hpp"

namespace larder::test {
namespace {

struct PackedJournal {
  explicit PackedJournal(const Part& part = {"", {4096, 64, 1, 0xFF}, false}) : chip(part) { mount(); }

  void mount() { REQUIRE(journal.begin(chip.region(), 1) == Status::ok); }

  Status append(const std::string& text) {
    const Reading reading = {texts.size() * 1000, json_kind, text.data(), text.size()};
    const Status status = journal.append(&reading, 1, &packing);
    if (status) texts.push_back(text);
    return status;
  }

  // Those that come back are as they were appended.
  [[nodiscard]] size_t count_lost() const {
    size_t found = 0;
    for_each_item(journal, 1, [&](const JournalItem& item) {
      if (item.gap == Gap::none) REQUIRE(text_of(item.reading) == texts.at(item.first - 1));
      found += item.gap == Gap::none ? 1 : 0;
    });
    return texts.size() - found;
  }

  [[nodiscard]] double bytes_each() {
    return static_cast<double>(chip.flash().counters().bytes_programmed) / static_cast<double>(texts.size());
  }

  Chip chip;
  Journal journal;
  detail::LanePacking packing{&detail::Decoders<>::decode};
  std::vector<std::string> texts;
};

std::string soil(size_t i) {
  return R"({"temp_c":)" + std::to_string(10 + i % 7) + R"(.5,"state":"ok","wet":)" + (i % 3 == 0 ? "true}" : "false}");
}

}  // namespace

TEST_CASE("JSON comes back byte for byte, whatever its spelling, and across mounts") {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    PackedJournal packed;
    testing::Dice dice(seed);
    std::string steering(3000, '\0');
    for (char& byte : steering) byte = static_cast<char>(dice.byte());
    for (const std::string& text : texts_from(steering)) {
      REQUIRE(packed.append(text) == Status::ok);
      if (dice.chance(0.1)) packed.mount();
    }
    REQUIRE(packed.count_lost() == 0);
  }
}

TEST_CASE("text is packed though every append follows a mount, and though its shapes take turns") {
  PackedJournal packed;
  const size_t shapes = GENERATE(1U, 5U);
  for (size_t i = 0; i < 1000; ++i) {
    packed.mount();
    REQUIRE(packed.append(R"({"sensor_)" + std::to_string(i % shapes) + R"(":)" + soil(i) + '}') == Status::ok);
  }
  CHECK(packed.bytes_each() < 25);
  CHECK(packed.count_lost() == 0);
}

TEST_CASE("shapes that take turns cost no more reads on a large sector than on small ones") {
  // With a lead-in of another shape, their bases are far into the large sector.
  const size_t lead_in = GENERATE(0U, 2000U);
  const bool mounts = GENERATE(false, true);
  CAPTURE(lead_in, mounts);
  // The reads of the dearest 100 appends in a row. They depend on what lies before the bases in their sector.
  const auto most_reads = [&](const FlashGeometry& geometry) {
    PackedJournal packed({"", geometry, false});
    for (size_t i = 0; i < lead_in; ++i) REQUIRE(packed.append(soil(i)) == Status::ok);
    uint64_t most = 0;
    for (size_t run = 0; run < 40; ++run) {
      if (mounts) packed.mount();
      const uint64_t before = packed.chip.flash().counters().reads;
      for (size_t i = 100 * run; i < 100 * (run + 1); ++i)
        REQUIRE(packed.append(R"({"sensor_)" + std::to_string(i % 4) + R"(":)" + soil(i) + '}') == Status::ok);
      most = std::max(most, packed.chip.flash().counters().reads - before);
    }
    CHECK(packed.count_lost() == 0);
    CHECK(packed.bytes_each() < 25);
    return most;
  };
  CHECK(most_reads({128 * 1024, 3, 1, 0xFF}) <= most_reads({4096, 96, 1, 0xFF}));
}

TEST_CASE("text that never repeats its shape gets no base") {
  PackedJournal packed;
  for (size_t i = 0; i < 1000; ++i)
    REQUIRE(packed.append(R"({"key_)" + std::to_string(10000 + i) + R"(":)" + soil(0) + '}') == Status::ok);
  // Format 1 took 13 bytes more than the text, and 124 of each sector.
  CHECK(packed.bytes_each() <= static_cast<double>(packed.texts[0].size() + 13) * 4096 / (4096 - 124) * 1.02);
}

TEST_CASE("text gets no base that would not pay: its shape comes only twice, or is a small part of it") {
  const bool is_long = GENERATE(false, true);
  PackedJournal packed;
  testing::Dice dice(1);
  for (size_t i = 0; i < 100; ++i) {
    std::string value(is_long ? 800 : 20, ' ');
    for (char& letter : value) letter = static_cast<char>('a' + dice.below(26));
    REQUIRE(packed.append(R"({"key_)" + std::to_string(is_long ? 100 : 100 + i / 2) + R"(":")" + value + "\"}") ==
            Status::ok);
  }
  CHECK(packed.bytes_each() <= static_cast<double>(packed.texts[0].size() + 13) * 1.2);
}

TEST_CASE("one damaged byte costs at most one packed reading, even in a base") {
  const Part part = GENERATE(Part{"", {1024, 3, 4, 0xFF}, false}, Part{"", {1024, 3, 16, 0xFF}, true});
  PackedJournal packed(part);
  for (size_t i = 0; i < 30; ++i) REQUIRE(packed.append(soil(i)) == Status::ok);
  for (uint32_t offset = 0; offset < packed.chip.flash().bytes().size(); ++offset) {
    CAPTURE(part.encrypted, offset);
    packed.chip.flash().damage(offset, 0x24);
    REQUIRE(packed.journal.open(packed.chip.region()) == Status::ok);
    REQUIRE(packed.count_lost() <= 1);
    packed.chip.flash().damage(offset, 0x24);
  }
}

}  // namespace larder::test
