// The SPI NOR driver over a double of the chip. tests/target runs it on QEMU's, which is never busy or asleep.
#include <larder/flash/spi_nor_flash.hpp>

#include "driver_checks.hpp"
#include "nor_chip.hpp"

namespace larder::test {
namespace {

constexpr uint32_t mebibyte = 1U << 20;
constexpr uint32_t with_4_kib_erase = 0xFFF920E5;

uint32_t size_found(NorChip& chip) { return SpiNorFlash(NorChip::transfer, &chip).geometry().sector_count * 4096; }

}  // namespace

TEST_CASE("the SPI NOR driver conforms below, across and above 16 MiB, and keeps to its region") {
  const auto [size, code, start] = GENERATE(table<uint32_t, uint8_t, uint32_t>({{mebibyte, 0x14, 0},
                                                                                {16 * mebibyte, 0x18, 0xFFC000},
                                                                                {32 * mebibyte, 0x19, 0xFFE000},
                                                                                {64 * mebibyte, 0x20, 0x3FFC000}}));
  NorChip chip(size, code);
  SpiNorFlash flash(NorChip::transfer, &chip, start, 4 * 4096);
  CHECK(conformance_of(flash) == "conforms");

  alignas(8) uint8_t bytes[2] = {1, 2};
  REQUIRE(flash.program(4 * 4096 - 2, bytes, 2));
  CHECK_FALSE(flash.program(4 * 4096 - 1, bytes, 2));
  CHECK_FALSE(flash.read(4 * 4096 - 1, bytes, 2));
  CHECK_FALSE(flash.erase(4));
  REQUIRE(chip.sectors.size() == 1);
  CHECK(chip.sectors.begin()->first == start / 4096 + 3);
}

TEST_CASE("a NOR chip's size comes from its table of parameters, or else from its id") {
  NorChip chip(64 * mebibyte, 0x20);
  CHECK(size_found(chip) == 64 * mebibyte);
  chip.describe(with_4_kib_erase, 8 * 2 * mebibyte - 1);
  CHECK(size_found(chip) == 2 * mebibyte);
  chip.describe(with_4_kib_erase, 0x80000000 | 32);
  CHECK(size_found(chip) == 512 * mebibyte);
}

TEST_CASE("a NOR chip that is absent, unknown or without small sectors is refused, as is a region outside it") {
  NorChip unknown(mebibyte, 0x8E);
  CHECK(size_found(unknown) == 0);

  NorChip chip(mebibyte, 0x14);
  const auto [start, size] =
      GENERATE(table<uint32_t, uint32_t>({{100, 8192}, {0, 9000}, {mebibyte - 4096, 8192}, {2 * mebibyte, 0}}));
  CHECK(SpiNorFlash(NorChip::transfer, &chip, start, size).geometry().sector_count == 0);
  CHECK(SpiNorFlash(NorChip::transfer, &chip, 8192, 0).geometry().sector_count == 254);

  chip.is_connected = false;
  chip.idle_level = GENERATE(as<uint8_t>(), 0x00, 0xFF);
  CHECK(size_found(chip) == 0);
  chip.is_connected = true;
  chip.describe(0xFFF9FFE7, 8 * mebibyte - 1);
  CHECK(size_found(chip) == 0);
}

TEST_CASE("a NOR chip with no table of parameters and no 4 KiB erase is refused before anything is written") {
  using Id = std::array<uint8_t, 3>;
  NorChip chip(mebibyte, 0x14);
  chip.erases_4_kib = false;
  // M25P80, M45PE80, EN25P32, S25FL008A and W25P80
  chip.id = GENERATE(Id{0x20, 0x20, 0x14}, Id{0x20, 0x40, 0x14}, Id{0x1C, 0x20, 0x16}, Id{0x01, 0x02, 0x13},
                     Id{0xEF, 0x20, 0x14});
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  Journal journal;
  REQUIRE(journal.begin(flash, 1) == Status::bad_geometry);
  CHECK_THAT(flash.refusal(), Catch::Contains("known to erase 4 KiB"));
  CHECK(chip.sectors.empty());
}

TEST_CASE("the SPI NOR driver says why it refuses, and takes any maker's chip whose table shows a 4 KiB erase") {
  NorChip chip(mebibyte, 0x14);
  chip.id[0] = 0x85;
  const auto refusal = [&chip](uint32_t start) {
    SpiNorFlash flash(NorChip::transfer, &chip, start, 0);
    flash.geometry();
    return std::string(flash.refusal() != nullptr ? flash.refusal() : "none");
  };
  chip.describe(0xFFF9FFE7, 8 * mebibyte - 1);
  CHECK_THAT(refusal(0), Catch::Contains("cannot erase 4 KiB"));
  chip.describe(with_4_kib_erase, 0xFFFFFFFF);
  CHECK_THAT(refusal(0), Catch::Contains("no usable size"));
  chip.describe(with_4_kib_erase, 8 * mebibyte - 1);
  CHECK(refusal(0) == "none");
  CHECK_THAT(refusal(100), Catch::Contains("not whole sectors"));
  chip.is_connected = false;
  CHECK_THAT(refusal(0), Catch::Contains("no chip answers"));
}

TEST_CASE("a NOR chip that is asleep or still busy is waited for, at the start and later") {
  NorChip chip(mebibyte, 0x14);
  chip.idle_level = GENERATE(as<uint8_t>(), 0x00, 0xFF);
  const bool sleeps = GENERATE(true, false);
  const auto disturb = [&] {
    chip.is_asleep = sleeps;
    chip.busy_polls = sleeps ? 0 : 5000;
  };
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  Journal journal;
  disturb();
  REQUIRE(journal.begin(flash, 1));
  REQUIRE(append_number(journal, 1));
  disturb();
  REQUIRE(append_number(journal, 2));
  disturb();
  CHECK(pending_numbers(journal) == std::vector<uint32_t>{1, 2});
}

TEST_CASE("a NOR chip that has come loose is not read as blank, and its readings are there when it is back") {
  NorChip chip(mebibyte, 0x14);
  chip.idle_level = GENERATE(as<uint8_t>(), 0x00, 0xFF);
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  Journal journal;
  REQUIRE(journal.begin(flash, 1));
  REQUIRE(append_number(journal, 1));
  chip.is_connected = false;
  uint8_t bytes[16];
  CHECK_FALSE(flash.read(0, bytes, sizeof bytes));
  CHECK(append_number(journal, 2) == Status::flash_error);
  chip.is_connected = true;
  CHECK(append_number(journal, 3));
  CHECK(pending_numbers(journal) == std::vector<uint32_t>{1, 3});
}

TEST_CASE("a NOR chip that stays busy is waited for only once") {
  NorChip chip(mebibyte, 0x14);
  SpiNorFlash flash(NorChip::transfer, &chip);
  REQUIRE(flash.erase(0));
  chip.busy_polls = 0xFFFFFFFF;
  CHECK_FALSE(flash.erase(0));
  chip.transfers = 0;
  CHECK_FALSE(flash.erase(1));
  CHECK(chip.transfers < 1000);
  chip.busy_polls = 0;
  CHECK(flash.erase(1));
}

}  // namespace larder::test
