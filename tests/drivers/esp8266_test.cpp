// The ESP8266's driver, over the Arduino core's calls as its source defines them.
// tests/examples/esp8266/ has its watchdog.
#include <larder/flash/esp8266_flash.hpp>
#include <larder/testing/strict_flash.hpp>
#include <optional>

#include "driver_checks.hpp"

namespace {

// Two sectors of sketch, six for a file system, and two of settings.
struct Esp8266Chip {
  larder::testing::StrictFlash cells{{4096, 10, 4, 0xFF}};
  uint32_t real_size = 10 * 4096;
  uint32_t area_size = 6 * 4096;
};

std::optional<Esp8266Chip> esp8266;

bool are_whole_words(uint32_t address, const void* data, size_t size) {
  return (address | reinterpret_cast<uintptr_t>(data) | size) % 4 == 0;
}

}  // namespace

EspClass ESP;  // NOLINT(readability-identifier-naming)

uint32_t file_system_address() { return 2 * 4096; }
uint32_t file_system_size() { return esp8266.value().area_size; }
uint32_t EspClass::getFlashChipRealSize() { return esp8266->real_size; }

bool EspClass::flashRead(uint32_t address, uint32_t* data, size_t size) {
  return are_whole_words(address, data, size) && esp8266->cells.read(address, data, size);
}

bool EspClass::flashWrite(uint32_t address, const uint32_t* data, size_t size) {
  if (!are_whole_words(address, data, size) || address % 256 + size > 256) return false;
  alignas(8) uint8_t page[256];
  std::memcpy(page, data, size);
  return esp8266->cells.program(address, page, size);
}

bool EspClass::flashEraseSector(uint32_t sector) { return esp8266->cells.erase(sector); }

namespace larder::test {

TEST_CASE("the ESP8266 driver conforms, and keeps to its part of the file system's area") {
  esp8266.emplace();
  const uint32_t sectors = GENERATE(4U, 6U);
  Esp8266Flash flash = sectors == 6 ? Esp8266Flash() : Esp8266Flash(sectors * 4096 + 100);
  CHECK(conformance_of(flash) == "conforms");

  alignas(8) uint8_t bytes[8] = {};
  CHECK_FALSE(flash.erase(sectors));
  CHECK_FALSE(flash.program(sectors * 4096 - 4, bytes, sizeof bytes));
  CHECK_FALSE(flash.read(sectors * 4096 - 1, bytes, 2));
  CHECK(esp8266->cells.misuse().empty());
  for (uint32_t sector = 0; sector < 10; ++sector) {
    CHECK((esp8266->cells.erases_per_sector()[sector] != 0) == (sector >= 2 && sector < 2 + sectors));
  }
}

TEST_CASE("the ESP8266 driver refuses a board setting that leaves it no safe area") {
  esp8266.emplace();
  SECTION("no file system") { esp8266->area_size = 0; }
  SECTION("a setting for a larger chip") { esp8266->real_size = 4 * 4096; }
  Esp8266Flash flash;
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);
  CHECK_FALSE(flash.erase(0));
  CHECK(esp8266->cells.counters().operations() == 0);
}

}  // namespace larder::test
