// Power cuts. tools/soak flash runs the same checks for much longer.
#include "cuts.hpp"
#include "helpers.hpp"

namespace larder::test {

// armink/FlashDB 67 and 301
TEST_CASE("a cut at every operation of a wrap, and again in recovery, loses nothing") {
  const Part part = any_small_part();
  const size_t way = GENERATE(range(size_t{0}, ways_to_tear().size()));
  const uint64_t seed = 1 + way;
  CAPTURE(part.name, way, seed);
  CHECK(cut_everywhere(part, seed, ways_to_tear()[way]) > 30);
}

TEST_CASE("cuts throughout a wrap of 128 KiB sectors lose nothing") {
  CHECK(cut_everywhere(huge_sector_part, 1, ways_to_tear()[1], 61) > 100);
}

TEST_CASE("a life of random cuts loses nothing") {
  const Part part = any_small_part();
  for (uint64_t seed = 0; seed < 120; seed += 10) {
    CAPTURE(part.name, seed);
    CHECK_NOTHROW(cut_at_random(part, seed, 50));
  }
}

TEST_CASE("the only header in a ring of two is spared when the torn entry behind it has come to read blank") {
  constexpr uint64_t seed = 11911;  // tears a sector's first entry, and then three attempts to open the other
  CHECK_NOTHROW(cut_at_random(small_parts[seed % small_parts.size()], seed, 50));
}

TEST_CASE("a cut append spends one seq at most, which is declared torn") {
  uint32_t torn = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Trial trial(byte_part, seed);
    trial.boot();
    trial.append(16);
    trial.flash().cut_power_after(seed % 2);
    trial.append(16);
    trial.reboot();
    REQUIRE(trial.journal().head() <= 2);
    trial.prove_alive();
    for (const JournalItem& item : gaps_in(trial.journal())) {
      CHECK(item.gap == Gap::torn);
      ++torn;
    }
  }
  CHECK(torn > 100);
}

TEST_CASE("a group that was cut too early to show cannot come back through the mark that covers it") {
  const Part pages = {"pages", {4096, 2, 256, 0xFF}, false};
  Trial trial(pages, 1);
  trial.boot();
  const Trial before = trial;
  trial.append(16, 4);
  const std::vector<uint8_t> ghost = trial.flash().bytes();

  trial = before;
  trial.boot();
  trial.append(16);
  for (size_t i = 0; i < ghost.size(); ++i) trial.flash().bytes()[i] &= ghost[i];
  trial.boot();
  CHECK(trial.journal().head() == 1);
  CHECK(trial.lost().empty());
}

TEST_CASE("readings outlast a torn group before them, whichever bit of it reads as programmed only later") {
  const uint16_t unit = GENERATE(as<uint16_t>(), 1, 8, 16, 32, 256);
  const bool is_rest_written = GENERATE(false, true);
  const Part part = {"", {4096, 3, unit, 0xFF}, false};
  const std::string large(900, 'x');
  const std::array<Reading, 2> group = {{{0, 0, large.data(), large.size()}, {0, 0, "later", 5}}};
  Chip whole(part);
  Journal journal;
  REQUIRE(journal.begin(whole.region(), 1) == Status::ok);
  REQUIRE(journal.append(group.data() + 1) == Status::ok);
  const std::vector<uint8_t> before = whole.flash().bytes();
  REQUIRE(journal.append(group.data(), 2) == Status::ok);
  const std::vector<uint8_t> after = whole.flash().bytes();

  for (size_t weak = 0; weak < after.size(); ++weak) {
    if (after[weak] == before[weak] || (after[weak] == 'x' && weak % 61 != 0)) continue;
    CAPTURE(unit, is_rest_written, weak);
    Chip chip(part);
    std::vector<uint8_t>& bytes = chip.flash().bytes();
    bytes = before;
    std::copy_n(after.begin(), is_rest_written ? after.size() : (weak / unit + 1) * unit, bytes.begin());
    bytes[weak] = static_cast<uint8_t>(after[weak] | (after[weak] + 1));
    Journal torn;
    REQUIRE(torn.open(chip.region()) == Status::ok);
    const uint32_t first = torn.head() + 1;
    for (int i = 0; i < 3; ++i) REQUIRE(torn.append(group.data() + 1) == Status::ok);

    bytes[weak] &= after[weak];
    REQUIRE(torn.open(chip.region()) == Status::ok);
    REQUIRE(torn.head() == first + 2);
    REQUIRE(gaps_in(torn, first).empty());
  }
}

TEST_CASE("no entry is written just after a group that a cut ended between two of its entries") {
  Chip chip(byte_part);
  Journal journal;
  REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
  const std::array<Reading, 2> group = {{{0, 0, "first", 5}, {0, 0, "second", 6}}};
  REQUIRE(journal.append(group.data(), 2) == Status::ok);
  const auto second = chip.flash().bytes().begin() + 192 + 8 + 13;
  std::fill_n(second, 14, 0xFF);

  REQUIRE(journal.open(chip.region()) == Status::ok);
  REQUIRE(journal.head() == 1);
  REQUIRE(journal.append(group.data()) == Status::ok);
  CHECK(std::count(second, second + 32, 0) == 32);
}

}  // namespace larder::test
