// The card drivers take the safe way where there is one, and refuse the others unless the firmware names the risk.
#include <sys/syscall.h>

#include <larder/flash/arduino_file.hpp>
#include <larder/flash/posix_file.hpp>

#include "driver_checks.hpp"
#include "support/scratch.hpp"
#include "volume.hpp"

namespace {
int fsync_calls = 0;
}

// On FAT, each of these rewrites the directory entry.
extern "C" int fsync(int fd) {
  ++fsync_calls;
  return static_cast<int>(syscall(SYS_fsync, fd));
}

namespace larder::test {
namespace {

constexpr uint32_t risky_size = 3 * 32768;

template <class Flash>
int fsyncs_of_ten_appends(Flash& flash) {
  Journal journal;
  REQUIRE(journal.begin(flash, 1));
  const int before = fsync_calls;
  REQUIRE(append_until_refused(journal, 10).size() == 10);
  return fsync_calls - before;
}

template <class Flash>
void require_refused(Flash& flash, const std::string& advice) {
  REQUIRE(Journal().begin(flash, 1) == Status::bad_geometry);
  REQUIRE(flash.refusal() != nullptr);
  REQUIRE(std::string(flash.refusal()).find(advice) != std::string::npos);
}

}  // namespace

TEST_CASE("an ESP32's SD is written by its POSIX path, and no append touches the directory") {
  const Scratch scratch;
  Volume card(Volume::Kind::fat);
  fs::SDFS sd(card);
  ArduinoFileFlash<decltype(sd)> flash(risky_size, sd, "/journal.bin");
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);  // not mounted yet

  card.mount_point = scratch.path().c_str();
  CHECK(fsyncs_of_ten_appends(flash) == 0);
  CHECK(card.files.empty());
  CHECK(std::filesystem::file_size(scratch.path() / "journal.bin") == risky_size);
  CHECK(conformance_of(flash) == "conforms");
}

TEST_CASE("an ESP8266's SD is not flushed, so no append touches the directory") {
  Volume card(Volume::Kind::fat);
  SDClass sd(card);
  ArduinoFileFlash<decltype(sd)> flash(risky_size, sd, "/journal.bin");
  Journal journal;
  REQUIRE(journal.begin(flash, 1));
  REQUIRE(append_until_refused(journal, 100).back() == 100);
  CHECK(card.commits == 1);  // the file's making
  CHECK(conformance_of(flash) == "conforms");
}

TEST_CASE("Arduino's File is refused unless the firmware accepts that file system's own risk") {
  const bool is_fat = GENERATE(true, false);
  const Accept risk = is_fat ? Accept::loss_in_power_cut : Accept::flash_wear;
  const Accept other_risk = is_fat ? Accept::flash_wear : Accept::loss_in_power_cut;
  Volume volume(is_fat ? Volume::Kind::fat : Volume::Kind::littlefs);
  fs::FS system(volume);

  ArduinoFileFlash<fs::FS> by_default(risky_size, system, "/journal.bin");
  require_refused(by_default, is_fat ? "loss_in_power_cut" : "LittleFS driver");
  ArduinoFileFlash<fs::FS> mistaken(risky_size, system, "/journal.bin", other_risk);
  require_refused(mistaken, is_fat ? "loss_in_power_cut" : "LittleFS driver");
  CHECK(volume.used_blocks() == 0);
  CHECK(volume.open_files() == 0);

  ArduinoFileFlash<fs::FS> by_name(risky_size, system, "/journal.bin", risk);
  Journal journal;
  CHECK(journal.begin(by_name, 1));
  const size_t commits = volume.commits;
  CHECK(append_number(journal, 1));
  CHECK(volume.commits > commits);
  CHECK(by_name.refusal() == nullptr);
}

TEST_CASE("a POSIX file on FAT is synced by each append only if the firmware accepts the risk") {
  const Scratch scratch;
  const std::string path = scratch.path() / "journal.bin";
  std::filesystem::create_symlink(path, scratch.path() / "journal.biN");  // FAT ignores case

  PosixFileFlash by_default(risky_size, path.c_str(), Mounted::other);
  require_refused(by_default, "fatfs_on_sd");
  PosixFileFlash safe(risky_size, path.c_str(), Mounted::fatfs_on_sd);
  CHECK(fsyncs_of_ten_appends(safe) == 0);
  PosixFileFlash by_name(risky_size, path.c_str(), Mounted::other, Accept::loss_in_power_cut);
  CHECK(fsyncs_of_ten_appends(by_name) >= 10);
}

TEST_CASE("a POSIX file on LittleFS is refused, whatever the firmware calls the file system") {
  const Scratch scratch;
  const std::string path = scratch.path() / "journal.bin";
  PosixFileFlash flash(risky_size, path.c_str(), GENERATE(Mounted::other, Mounted::fatfs_on_sd));
  const mode_t usual_mask = umask(0777);  // as ESP-IDF's LittleFS shows its files
  const FlashGeometry geometry = flash.geometry();
  umask(usual_mask);
  CHECK(geometry.sector_count == 0);
  REQUIRE(flash.refusal() != nullptr);
  CHECK(std::string(flash.refusal()).find("LittleFS driver") != std::string::npos);
  CHECK(std::filesystem::file_size(path) == 0);
}

}  // namespace larder::test
