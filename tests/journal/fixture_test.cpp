// Images of the format, kept so that every later release is shown to open them whole. Never change or remove one.
// A new format adds its own: the test below writes an image that is missing.
#include <filesystem>
#include <fstream>

#include "helpers.hpp"

namespace larder::test {
namespace {

constexpr uint64_t fixture_stream = 0x0123456789ABCDEF;
constexpr uint32_t fixture_label = 0xBF28CD64;  // the CRC-32 of "main"
constexpr uint32_t fixture_torn_seq = 37;
constexpr uint32_t fixture_head = 40;

struct FixtureReading {
  explicit FixtureReading(uint32_t seq)
      : text("{\"n\":" + std::to_string(seq) + std::string(size_t{seq} % 9 * 4, ' ') + "}") {
    const uint64_t epoch = seq % 7 == 0 ? uint64_t{3} << 42 : 0;
    reading = {epoch + 1767225600000 + uint64_t{seq} * 300000, seq % 5 == 0 ? 0xCAFE0000 + seq : 1, text.data(),
               text.size()};
  }
  std::string text;
  Reading reading{};
};

// A wrap, groups, both kinds of mark, whole stamps, stored kinds, and a torn entry.
void write_fixture(Chip& chip) {
  Journal journal;
  REQUIRE(journal.begin(chip.region(), fixture_stream, fixture_label) == Status::ok);
  while (journal.head() < fixture_head) {
    const uint32_t seq = journal.head() + 1;
    const std::array<FixtureReading, 2> two = {FixtureReading(seq), FixtureReading(seq + 1)};
    const std::array<Reading, 2> group = {two[0].reading, two[1].reading};
    journal.release(std::min(seq % 3 == 0 ? seq - 2 : seq - 1, 36U));
    REQUIRE(journal.append(group.data(), seq % 10 == 3 ? 2 : 1) == Status::ok);
    if (seq % 4 == 0) REQUIRE(journal.flush() == Status::ok);
    if (seq != fixture_torn_seq) continue;
    std::vector<uint8_t>& bytes = chip.flash().bytes();
    const auto entry = std::search(bytes.begin(), bytes.end(), two[0].text.begin(), two[0].text.end());
    entry[7] = chip.flash().geometry().erased_value;
    REQUIRE(journal.open(chip.region(), fixture_label) == Status::ok);
  }
}

std::vector<uint8_t> load_fixture(const Part& part, int format) {
  const std::string path =
      std::string(LARDER_SOURCE_DIR "/tests/journal/fixtures/v") + std::to_string(format) + '-' + part.name + ".img";
  if (!std::filesystem::exists(path) && format == detail::format_version) {
    Chip chip(part);
    write_fixture(chip);
    std::ofstream(path, std::ios::binary) << std::string(chip.flash().bytes().begin(), chip.flash().bytes().end());
    FAIL("wrote " << path << ": commit it");
  }
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Part any_fixture_part() {
  return GENERATE(Part{"unit-1", {512, 3, 1, 0xFF}, false}, Part{"unit-4-erased-to-zero", {512, 3, 4, 0}, false},
                  Part{"unit-32", {1024, 3, 32, 0xFF}, false}, Part{"unit-256", {512, 12, 256, 0xFF}, false});
}

}  // namespace

TEST_CASE("images of each format open whole, and take more readings") {
  const Part part = any_fixture_part();
  const int format = GENERATE(1, 2);
  CAPTURE(part.name, format);
  Chip chip(part);
  chip.flash().bytes() = load_fixture(part, format);
  Journal journal;
  REQUIRE(journal.open(chip.region(), fixture_label) == Status::ok);
  CHECK(journal.stream() == fixture_stream);
  CHECK(journal.head() == fixture_head);
  CHECK(journal.delivered() == 36);
  REQUIRE(journal.usage().oldest_seq <= 36);
  for_each_item(journal, journal.usage().oldest_seq, [](const JournalItem& item) {
    CAPTURE(item.first);
    REQUIRE(item.gap == (item.first == fixture_torn_seq ? Gap::torn : Gap::none));
    if (item.gap == Gap::none) CHECK(fingerprint(item.reading) == fingerprint(FixtureReading(item.first).reading));
  });
  journal.release(fixture_head);
  const FixtureReading more(41);
  CHECK(journal.append(&more.reading) == Status::ok);
}

TEST_CASE("the journal still writes format 2, byte for byte") {
  const Part part = any_fixture_part();
  CAPTURE(part.name);
  Chip chip(part);
  write_fixture(chip);
  CHECK((chip.flash().bytes() == load_fixture(part, 2)));
}

TEST_CASE("the checksum is the CRC-32 of zlib") { CHECK(detail::crc32(0, "123456789", 9) == 0xCBF43926); }

}  // namespace larder::test
