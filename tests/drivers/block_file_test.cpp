// The driver for a file on a device: over a card whose cuts destroy whole blocks, and over this machine's real files.
#include <algorithm>
#include <fstream>
#include <larder/flash/arduino_file.hpp>
#include <larder/flash/posix_file.hpp>

#include "driver_checks.hpp"
#include "support/scratch.hpp"
#include "volume.hpp"

namespace larder::test {
namespace {

constexpr uint32_t three_sectors = 3 * 32768;

// All that is in RAM from one power-on to the next cut.
struct CardBoot {
  explicit CardBoot(Volume& card, uint32_t size = three_sectors)
      : system(card), flash(size, system, "/journal.bin", Accept::loss_in_power_cut) {}
  Status begin() { return journal.begin(flash, 1); }

  fs::FS system;
  ArduinoFileFlash<fs::FS> flash;
  Journal journal;
};

std::vector<uint32_t> append_until_cut(Volume& card, uint32_t count) {
  CardBoot boot(card);
  return boot.begin() ? append_until_refused(boot.journal, count) : std::vector<uint32_t>();
}

}  // namespace

TEST_CASE("the file driver conforms over Arduino's File") {
  Volume card(Volume::Kind::fat);
  CardBoot boot(card, three_sectors + 1000);
  CHECK(conformance_of(boot.flash) == "conforms");
  CHECK(card.files.at("/journal.bin").size() == three_sectors);
}

TEST_CASE("the file driver conforms over a real file") {
  const Scratch scratch;
  const std::string path = scratch.path() / "journal.bin";
  PosixFileFlash flash(three_sectors, path.c_str(), GENERATE(Mounted::other, Mounted::fatfs_on_sd));
  CHECK(conformance_of(flash) == "conforms");
  CHECK(std::filesystem::file_size(path) == three_sectors);
}

TEST_CASE("a cut that destroys the block being written costs no accepted reading, from the file's making on") {
  int cuts = 0;
  for (;; ++cuts) {
    CAPTURE(cuts);
    Volume card(Volume::Kind::fat);
    card.writes_until_cut = cuts;
    const std::vector<uint32_t> accepted = append_until_cut(card, 200);
    if (card.has_power) break;

    card.restart();
    CardBoot boot(card);
    REQUIRE(boot.begin());
    const std::vector<uint32_t> found = pending_numbers(boot.journal);
    REQUIRE(std::includes(found.begin(), found.end(), accepted.begin(), accepted.end()));
    boot.journal.release(boot.journal.head());
    REQUIRE(append_number(boot.journal, 0));
    REQUIRE(card.files.at("/journal.bin").size() == three_sectors);
  }
  CHECK(cuts > 3 * 64 + 4 * 64 + 200);  // the making, a lap and more of erases, and the readings
}

TEST_CASE("a journal file keeps its size and its readings") {
  Volume card(Volume::Kind::fat);
  const std::vector<uint32_t> accepted = append_until_cut(card, 5);
  REQUIRE(accepted.size() == 5);
  card.opens_until_fault = GENERATE(-1, 0);
  CardBoot boot(card, GENERATE(three_sectors / 3, three_sectors * 2));
  REQUIRE(boot.begin());
  CHECK(pending_numbers(boot.journal) == accepted);
  CHECK(card.files.at("/journal.bin").size() == three_sectors);
}

TEST_CASE("a journal goes on once a card that failed works again") {
  Volume card(Volume::Kind::fat);
  CardBoot boot(card);
  REQUIRE(boot.begin());
  REQUIRE(append_number(boot.journal, 1));
  card.has_power = false;
  CHECK_FALSE(append_number(boot.journal, 2));
  card.has_power = true;
  CHECK(append_number(boot.journal, 3));
  CHECK(pending_numbers(boot.journal) == std::vector<uint32_t>{1, 3});
}

TEST_CASE("a card too full for the file is refused, and works once it has room") {
  Volume card(Volume::Kind::fat);
  card.block_count = 16;
  CHECK(CardBoot(card).begin() == Status::bad_geometry);
  card.block_count = 24;
  CHECK(CardBoot(card).begin());
  CHECK(card.files.at("/journal.bin").size() == three_sectors);
}

TEST_CASE("the file driver refuses a file that holds something else, and leaves it unchanged") {
  const Scratch scratch;
  const std::string path = scratch.path() / "log.csv";
  const std::string text(GENERATE(1U, 1000U, 65536U, three_sectors), 'x');
  std::ofstream(path) << text;
  PosixFileFlash flash(three_sectors, path.c_str(), Mounted::other);
  CHECK_FALSE(Journal().begin(flash, 1));
  CHECK((rig::read_file(path) == text));
}

TEST_CASE("the file driver has no sectors where the card is not mounted") {
  const Scratch scratch;
  const std::string path = scratch.path() / "sd" / "journal.bin";
  PosixFileFlash flash(three_sectors, path.c_str(), Mounted::other);
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);
}

}  // namespace larder::test
