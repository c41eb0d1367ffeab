// The driver for a folder on LittleFS: over a double of that, and over this machine's real files.
#include <algorithm>
#include <larder/flash/arduino_littlefs.hpp>
#include <larder/flash/posix_littlefs.hpp>

#include "driver_checks.hpp"
#include "support/scratch.hpp"
#include "volume.hpp"

namespace larder::test {
namespace {

constexpr uint32_t four_blocks = 4 * 4096;

// All that is in RAM from one power-on to the next cut.
struct FolderBoot {
  explicit FolderBoot(Volume& volume, uint32_t size = four_blocks) : system(volume), flash(size, system, "/larder") {
    volume.restart();
  }
  Status begin() { return journal.begin(flash, 1); }

  fs::FS system;
  ArduinoLittleFsFlash flash;
  Journal journal;
};

std::vector<uint32_t> run_on(Volume& volume, uint32_t count) {
  FolderBoot boot(volume);
  return boot.begin() ? append_until_refused(boot.journal, count) : std::vector<uint32_t>();
}

void require_pending(Volume& volume, const std::vector<uint32_t>& accepted) {
  FolderBoot boot(volume);
  REQUIRE(boot.begin());
  const std::vector<uint32_t> found = pending_numbers(boot.journal);
  REQUIRE(std::includes(found.begin(), found.end(), accepted.begin(), accepted.end()));
  REQUIRE(append_number(boot.journal, 0xFFFFFFFF));
  REQUIRE(pending_numbers(boot.journal).back() == 0xFFFFFFFF);
}

}  // namespace

TEST_CASE("the LittleFS driver conforms over Arduino's FS, with a sector to a block") {
  Volume volume(Volume::Kind::littlefs);
  volume.block_size = GENERATE(4096U, 8192U);
  FolderBoot boot(volume, 40000);
  CHECK(conformance_of(boot.flash) == "conforms");
  CHECK(boot.flash.geometry().sector_size == volume.block_size);
  CHECK(volume.used_blocks() == 40000 / volume.block_size);
  boot.flash.close();
  CHECK(volume.open_files() == 0);
}

TEST_CASE("the LittleFS driver conforms over real files") {
  const Scratch scratch;
  const std::string path = scratch.path() / "larder";
  PosixLittleFsFlash flash(2 * four_blocks, path.c_str());
  CHECK(conformance_of(flash) == "conforms");
}

TEST_CASE("readings on LittleFS copy few blocks, whatever the journal's size") {
  Volume volume(Volume::Kind::littlefs);
  FolderBoot boot(volume, GENERATE(1U, 16U) * four_blocks);
  REQUIRE(boot.begin());
  volume.blocks_copied = volume.commits = 0;
  REQUIRE(append_until_refused(boot.journal, 2000).back() == 2000);
  CHECK(volume.blocks_copied < 2000 / 25);
  CHECK(volume.commits < 2000 * 3 / 2);
}

TEST_CASE("a reading of any size on LittleFS is whole at the next mount") {
  Volume volume(Volume::Kind::littlefs);
  testing::Dice dice(1);
  Volume::Bytes last;
  for (uint32_t size = 1; size < 2000; size += 37) {
    CAPTURE(size);
    FolderBoot boot(volume);
    REQUIRE(boot.begin());
    Volume::Bytes found(last.size());
    JournalItem item;
    if (size > 1) REQUIRE(JournalReader(boot.journal, boot.journal.head()).next(item, found.data(), found.size()));
    REQUIRE((found == last));

    boot.journal.release(boot.journal.head());
    last.resize(size);
    std::generate(last.begin(), last.end(), [&dice] { return dice.byte(); });
    const Reading reading = {size, 0, last.data(), size};
    REQUIRE(boot.journal.append(&reading));
  }
}

TEST_CASE("a cut at any change to LittleFS costs no accepted reading, from the folder's making on") {
  Volume start(Volume::Kind::littlefs);
  // Either new, or about to erase a sector that has been used.
  const bool is_new = GENERATE(true, false);
  if (!is_new) REQUIRE(run_on(start, 900).size() == 10);
  const Volume::Bytes before = is_new ? Volume::Bytes() : start.files.at("/larder/0003.sec");
  for (int cuts = 0;; ++cuts) {
    CAPTURE(cuts);
    Volume volume = start;
    volume.writes_until_cut = cuts;
    FolderBoot boot(volume);
    std::vector<uint32_t> accepted;
    if (boot.begin()) {
      boot.journal.release(boot.journal.head());
      accepted = append_until_refused(boot.journal, is_new ? 80 : 400);
    }
    if (volume.has_power) {
      CHECK(cuts > 100);
      CHECK((volume.files.at("/larder/0003.sec") != before));
      break;
    }
    FolderBoot next(volume);
    REQUIRE(next.begin());
    std::vector<uint32_t> found = pending_numbers(next.journal);
    std::sort(found.begin(), found.end());
    REQUIRE(std::includes(found.begin(), found.end(), accepted.begin(), accepted.end()));
    REQUIRE(append_number(next.journal, 0));
    REQUIRE(volume.used_blocks() == 4);
  }
}

TEST_CASE("a file that fails to open once is not taken for blank") {
  Volume start(Volume::Kind::littlefs);
  const std::vector<uint32_t> accepted = run_on(start, 100);
  for (int opens = 0; opens < 60; ++opens) {
    CAPTURE(opens);
    Volume volume = start;
    volume.opens_until_fault = opens;
    require_pending(volume, accepted);
  }
}

TEST_CASE("a reading is not accepted if LittleFS drops it without a word") {
  Volume volume(Volume::Kind::littlefs);
  FolderBoot boot(volume);
  REQUIRE(boot.begin());
  REQUIRE(append_number(boot.journal, 1));
  volume.flushes_to_drop = 1000;
  CHECK(append_number(boot.journal, 2) == Status::flash_error);
  volume.flushes_to_drop = 0;
  CHECK(append_number(boot.journal, 3));
  require_pending(volume, {1, 3});
}

TEST_CASE("a LittleFS that other files have filled refuses readings, loses none, and goes on once it has room") {
  Volume volume(Volume::Kind::littlefs);
  volume.block_count = 20;
  FolderBoot boot(volume);
  REQUIRE(boot.begin());
  volume.files["/photo.jpg"].resize(size_t{16} * 4096);
  const std::vector<uint32_t> accepted = append_until_refused(boot.journal, 1000);
  REQUIRE(accepted.back() < 1000);
  CHECK(pending_numbers(boot.journal) == accepted);
  volume.files.erase("/photo.jpg");
  CHECK(append_number(boot.journal, 1000));
  require_pending(volume, accepted);
}

TEST_CASE("a journal that does not fit takes half of the free space, or nothing, and then keeps its size") {
  Volume volume(Volume::Kind::littlefs);
  volume.files["/settings.json"].assign(5000, 'x');
  volume.block_count = 8;
  FolderBoot cramped(volume, 64 * 4096);
  CHECK(cramped.begin() == Status::bad_geometry);
  CHECK(cramped.flash.refusal() != nullptr);
  CHECK(volume.used_blocks() == 2);

  volume.block_count = 22;
  CHECK(FolderBoot(volume, 64 * 4096).flash.geometry().sector_count == 10);
  CHECK(volume.used_blocks() == 12);
  volume.block_count = 1000;
  CHECK(FolderBoot(volume, GENERATE(4U, 64U) * 4096).flash.geometry().sector_count == 10);
  CHECK((volume.files.at("/settings.json") == Volume::Bytes(5000, 'x')));
}

TEST_CASE("a journal on LittleFS goes on after any one of its files is removed") {
  Volume start(Volume::Kind::littlefs);
  REQUIRE(run_on(start, 500).size() == 10);
  for (const auto& file : start.files) {
    CAPTURE(file.first);
    Volume volume = start;
    volume.files.erase(file.first);
    FolderBoot boot(volume);
    REQUIRE(boot.begin());
    boot.journal.release(boot.journal.head());
    REQUIRE(append_until_refused(boot.journal, 200).back() == 200);
  }
}

TEST_CASE("the LittleFS driver refuses FAT and SPIFFS") {
  Volume volume(GENERATE(Volume::Kind::fat, Volume::Kind::spiffs));
  FolderBoot boot(volume);
  CHECK(boot.begin() == Status::bad_geometry);
  CHECK(std::string(boot.flash.refusal()).find("not LittleFS") != std::string::npos);
  CHECK(volume.used_blocks() == 0);
}

TEST_CASE("the LittleFS driver leaves a folder alone whose layout file is something else") {
  Volume volume(Volume::Kind::littlefs);
  volume.folders.insert("/larder");
  volume.files["/larder/layout"].assign(GENERATE(1U, 12U, 500U), 'x');
  const auto before = volume.files;
  CHECK(FolderBoot(volume).begin() == Status::bad_geometry);
  CHECK((volume.files == before));
}

}  // namespace larder::test
