// Which regions a journal takes, and which it leaves alone.
#include "helpers.hpp"

namespace larder::test {
namespace {

void check_refused(Chip& chip, const FlashRegion& region, Status why, uint32_t label = 0) {
  const uint64_t operations = chip.flash().counters().operations();
  Journal journal;
  const Reading reading = {0, 0, "", 0};
  CHECK(journal.begin(region, 1, label) == why);
  CHECK(journal.append(&reading) == Status::not_begun);
  CHECK(journal.flush() == Status::not_begun);
  CHECK(chip.flash().counters().operations() == operations);
}

}  // namespace

TEST_CASE("a region of all ones or all zeros formats itself, and recovers from cuts while it does") {
  const Part part = any_small_part();
  const uint8_t blank = GENERATE(uint8_t{0xFF}, uint8_t{0});
  CAPTURE(part.name, blank);
  if (part.encrypted && blank == 0) return;  // the driver alone can tell what is blank
  for (uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Trial trial(part, seed);
    std::fill(trial.flash().bytes().begin(), trial.flash().bytes().end(), blank);
    trial.flash().cut_power_after(seed / 2);
    trial.boot();
    trial.reboot();
    trial.prove_alive();
  }
}

TEST_CASE("foreign bytes anywhere in a blank region are refused") {
  const Part part = GENERATE(byte_part, small_parts[3]);
  const size_t size = size_t{part.geometry.sector_size} * part.geometry.sector_count;
  for (size_t from = 0; from < size; ++from) {
    CAPTURE(part.name, from);
    Chip chip(part);
    std::fill(chip.flash().bytes().begin() + static_cast<ptrdiff_t>(from), chip.flash().bytes().end(), 'a');
    check_refused(chip, chip.region(), Status::foreign);
  }
}

TEST_CASE("a journal with another label, or for another size of sector or unit, is refused") {
  Chip chip({"eight sectors", {512, 8, 1, 0xFF}, false});
  REQUIRE(Journal().begin(chip.region(), 1, 77) == Status::ok);
  check_refused(chip, chip.region(), Status::other_layout, 78);
  Chip other({"", GENERATE(FlashGeometry{1024, 4, 1, 0xFF}, FlashGeometry{512, 8, 4, 0xFF}), false});
  other.flash().bytes() = chip.flash().bytes();
  check_refused(other, other.region(), Status::other_layout, 77);
}

TEST_CASE("a region that has grown at either end keeps its journal, and uses the new sectors") {
  Chip chip({"eight sectors", {512, 8, 1, 0xFF}, false});
  Journal journal;
  REQUIRE(journal.begin(chip.region().slice(GENERATE(0U, 2U, 4U), 4), 1) == Status::ok);
  const Reading reading = {0, 0, "sixteen bytes ok", 16};
  while (journal.append(&reading)) {
  }
  const uint32_t head = journal.head();
  REQUIRE(journal.begin(chip.region(), 2) == Status::ok);
  REQUIRE(journal.head() == head);
  while (journal.append(&reading)) {
  }
  CHECK(journal.head() > 2 * head);
  CHECK(gaps_in(journal).empty());
}

TEST_CASE("a journal whose region has shrunk touches nothing beyond its new end") {
  const uint32_t before = GENERATE(3U, 4U, 6U);
  const uint32_t after = GENERATE_COPY(range(2U, before));
  const Reading reading = {0, 0, "sixteen bytes ok", 16};
  for (uint32_t turns = 0; turns < 24; ++turns) {
    CAPTURE(before, after, turns);
    Chip chip({"", {512, before, 1, 0xFF}, false});
    Journal journal;
    REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
    for (uint32_t i = 0; i < 7 * turns; ++i) REQUIRE((journal.release(journal.head()), journal.append(&reading)));
    while (journal.append(&reading)) {
    }
    const auto beyond = [&] {
      return std::vector(chip.flash().bytes().begin() + ptrdiff_t{512} * after, chip.flash().bytes().end());
    };
    const auto others = beyond();
    REQUIRE(journal.begin(chip.region().slice(0, after), 2) == Status::ok);
    for (int lap = 0; lap < 3; ++lap) {
      while (journal.append(&reading)) {
      }
      journal.release(journal.head());
    }
    CHECK(beyond() == others);
  }
}

TEST_CASE("one sector of a newer format is enough to refuse a region") {
  Chip chip(byte_part);
  REQUIRE(Journal().begin(chip.region(), 1) == Status::ok);
  uint8_t* header = chip.flash().bytes().data();
  header[4] = 3;
  detail::store32(header + 56, detail::crc32(0, header, 56));
  check_refused(chip, chip.region(), Status::newer_format);
}

TEST_CASE("a geometry outside the contract is refused") {
  const FlashGeometry geometry =
      GENERATE(FlashGeometry{512, 1, 1, 0xFF}, FlashGeometry{256, 8, 1, 0xFF}, FlashGeometry{600, 4, 3, 0xFF},
               FlashGeometry{4096, 4, 512, 0xFF}, FlashGeometry{512, 4, 0, 0xFF}, FlashGeometry{520, 4, 16, 0xFF},
               FlashGeometry{512, 7, 256, 0xFF}, FlashGeometry{0, 0, 0, 0});
  Chip chip({"", geometry, false});
  check_refused(chip, chip.region(), Status::bad_geometry);
}

TEST_CASE("format takes any region, and after a cut never leaves the old stream with a lower seq") {
  for (uint64_t operations = 0; operations < 24; ++operations) {
    CAPTURE(operations);
    Chip chip(byte_part, operations);
    Journal journal;
    REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
    const Reading reading = {0, 0, "sixteen bytes ok", 16};
    while (journal.append(&reading)) {
    }
    const uint32_t head = journal.head();
    chip.flash().cut_power_after(operations);
    journal.format(2);
    chip.flash().restore_power();
    if (journal.open(chip.region()) && journal.stream() == 1) CHECK(journal.head() >= head);

    REQUIRE(journal.format(3) == Status::ok);
    REQUIRE(journal.open(chip.region()) == Status::ok);
    CHECK(journal.stream() == 3);
    CHECK(journal.head() == 0);
  }
}

}  // namespace larder::test
