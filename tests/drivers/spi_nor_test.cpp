// The SPI NOR driver over a double of the chip. tests/target runs it on QEMU's, which is never busy or asleep.
#include <larder/flash/spi_nor_flash.hpp>

#include "driver_checks.hpp"
#include "nor_chip.hpp"

namespace larder::test {
namespace {

constexpr uint32_t mebibyte = 1U << 20;
constexpr uint32_t with_4_kib_erase = 0xFFF920E5;

uint32_t size_found(NorChip& chip) { return SpiNorFlash(NorChip::transfer, &chip).geometry().sector_count * 4096; }

using Id = std::array<uint8_t, 3>;
using Lock = NorChip::Lock;

// An SST26VF064B, an AT25DF321A, an AT25DF041A and a W25Q32, just powered.
NorChip chip_that_locks(int which) {
  const auto [id, size, lock] =
      std::array<std::tuple<Id, uint32_t, Lock>, 4>{{{{0xBF, 0x26, 0x43}, 8 * mebibyte, Lock::sst26},
                                                     {{0x1F, 0x47, 0x01}, 4 * mebibyte, Lock::at25df},
                                                     {{0x1F, 0x44, 0x01}, mebibyte / 2, Lock::at25df},
                                                     {{0xEF, 0x40, 0x16}, 4 * mebibyte, Lock::w25q}}}
          .at(static_cast<size_t>(which));
  NorChip chip(size, 0);
  chip.id = id;
  chip.lock = lock;
  chip.power_up();
  REQUIRE(size_found(chip) == size);
  chip.power_up();
  return chip;
}

// A W25Q256FV, or an MX25L25635E.
NorChip early_large_chip(bool is_winbond) {
  NorChip chip(32 * mebibyte, 0x19);
  if (!is_winbond) chip.id = {0xC2, 0x20, 0x19};
  chip.describe(with_4_kib_erase, 8 * 32 * mebibyte - 1, 0);
  chip.has_wide_opcodes = false;
  return chip;
}

bool is_refused_as_protected(NorChip& chip, uint32_t start, uint32_t size) {
  SpiNorFlash flash(NorChip::transfer, &chip, start, size);
  if (flash.geometry().sector_count != 0) return false;
  REQUIRE_THAT(flash.refusal(), Catch::Contains("write-protected"));
  return true;
}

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

TEST_CASE("a NOR chip that locks at power-up takes readings, also when it alone is switched off between them") {
  NorChip chip = chip_that_locks(GENERATE(0, 1, 2, 3));
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  CHECK(conformance_of(flash) == "conforms");
  for (uint32_t sector = 0; sector < 4; ++sector) {
    alignas(8) const uint8_t byte = 0;
    chip.power_up();
    REQUIRE(flash.program(sector * 4096 + 4095, &byte, 1));
    chip.power_up();
    REQUIRE(flash.erase(sector));
  }
  REQUIRE(chip.sectors.empty());
  chip.power_up();
  REQUIRE(flash.erase(0));  // it reads blank, but may be half erased
  if (chip.lock != Lock::w25q) CHECK_FALSE(chip.is_locked);

  for (uint32_t number = 1; number <= 6; number += 2) {
    chip.power_up();
    SpiNorFlash booted(NorChip::transfer, &chip, 0, 4 * 4096);
    Journal journal;
    REQUIRE(journal.begin(booted, 1));
    REQUIRE(append_number(journal, number));
    chip.power_up();
    REQUIRE(append_number(journal, number + 1));
    CHECK(pending_numbers(journal).size() == number + 1);
  }
}

TEST_CASE("a NOR chip whose locks will not open is refused by begin, with a journal on it or without") {
  NorChip chip = chip_that_locks(GENERATE(0, 1));
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  Journal journal;
  if (GENERATE(true, false)) REQUIRE((journal.begin(flash, 1) && append_number(journal, 1)));
  chip.power_up();
  chip.is_lock_held = true;
  CHECK(journal.begin(flash, 1) == Status::bad_geometry);
  CHECK_THAT(flash.refusal(), Catch::Contains("write-protected"));
  chip.is_lock_held = false;
  CHECK(journal.begin(flash, 1));
  CHECK(flash.refusal() == nullptr);
}

TEST_CASE("a region is refused if a NOR chip's protection bits cover any of it, and those bits are left alone") {
  constexpr uint32_t kib = 1024;
  const auto [id, mebibytes, status, second, begin, end] =
      GENERATE_COPY(table<Id, uint32_t, uint8_t, uint8_t, uint32_t, uint32_t>({
          {{0xEF, 0x40, 0x17}, 8, 0x1C, 0, 0, 8 * mebibyte},
          {{0xEF, 0x40, 0x17}, 8, 0x04, 0, 8 * mebibyte - 128 * kib, 8 * mebibyte},
          {{0xEF, 0x40, 0x17}, 8, 0x30, 0, 0, mebibyte},
          {{0xEF, 0x40, 0x14}, 1, 0x24, 0, 0, 64 * kib},
          {{0xEF, 0x40, 0x17}, 8, 0x68, 0, 0, 8 * kib},                 // SEC
          {{0xC8, 0x40, 0x17}, 8, 0x00, 0x40, 0, 8 * mebibyte},         // CMP
          {{0xEF, 0x40, 0x17}, 8, 0x30, 0x40, mebibyte, 8 * mebibyte},  // CMP
          {{0xEF, 0x40, 0x17}, 8, 0x1C, 0x40, 0, 0},                    // CMP
          {{0xEF, 0x40, 0x19}, 32, 0x60, 0, 0, 8 * mebibyte},
          {{0x20, 0xBA, 0x19}, 32, 0x40, 0, 24 * mebibyte, 32 * mebibyte},
          {{0x9D, 0x60, 0x18}, 16, 0x3C, 0, 0, 16 * mebibyte},
          {{0x9D, 0x60, 0x18}, 16, 0x40, 0, 0, 0},  // QE
      }));
  CAPTURE(mebibytes, status, second);
  const uint32_t size = mebibytes * mebibyte;
  NorChip chip(size, 0);
  chip.id = id;
  chip.protection = status;
  chip.second_status = second;
  CHECK(is_refused_as_protected(chip, 0, 0) == (begin != end));
  for (const uint32_t at : {0U, begin - 4096, begin, end - 4096, end, size - 4096}) {
    CAPTURE(at);
    if (at < size) CHECK(is_refused_as_protected(chip, at, 4096) == (at >= begin && at < end));
  }
  CHECK(chip.protection == status);
}

TEST_CASE("a region of an SST26 is refused if one of its blocks is locked for good") {
  const auto [bit, begin, size] = GENERATE(table<uint32_t, uint32_t, uint32_t>({{0, 0x10000, 0x10000},
                                                                                {125, 0x7E0000, 0x10000},
                                                                                {126, 0x8000, 0x8000},
                                                                                {127, 0x7F0000, 0x8000},
                                                                                {128, 0, 0x2000},
                                                                                {134, 0x6000, 0x2000},
                                                                                {136, 0x7F8000, 0x2000},
                                                                                {142, 0x7FE000, 0x2000}}));
  CAPTURE(bit);
  NorChip chip = chip_that_locks(0);
  chip.lock_bits.resize(18);
  chip.lock_bits[17 - bit / 8] = static_cast<uint8_t>(1U << bit % 8);
  CHECK(is_refused_as_protected(chip, begin, 4096));
  CHECK(is_refused_as_protected(chip, begin + size - 4096, 4096));
  if (begin != 0) CHECK_FALSE(is_refused_as_protected(chip, 0, begin));
  if (begin + size != 8 * mebibyte) CHECK_FALSE(is_refused_as_protected(chip, begin + size, 0));
}

TEST_CASE("protection that a NOR chip's registers do not show is named at the first write") {
  NorChip chip(mebibyte, 0x14);
  chip.protected_end = mebibyte;
  SpiNorFlash flash(NorChip::transfer, &chip, 0, 4 * 4096);
  Journal journal;
  const Status begun = journal.begin(flash, 1);
  CHECK((begun ? append_number(journal, 1) : begun) == Status::flash_error);
  REQUIRE(flash.refusal() != nullptr);
  CHECK_THAT(flash.refusal(), Catch::Contains("write-protected"));
}

TEST_CASE("an early NOR chip of 32 MiB conforms across 16 MiB, and is left as a bootloader expects it") {
  NorChip chip = early_large_chip(GENERATE(true, false));
  chip.is_in_four_byte_mode = GENERATE(true, false);
  SpiNorFlash flash(NorChip::transfer, &chip, 0xFFE000, 4 * 4096);
  CHECK(conformance_of(flash) == "conforms");

  alignas(8) const uint8_t byte = 1;
  REQUIRE(flash.program(4 * 4096 - 1, &byte, 1));
  REQUIRE(chip.sectors.size() == 1);
  CHECK(chip.sectors.begin()->first == 0x1001);
  CHECK_FALSE(chip.is_in_four_byte_mode);
  if (chip.id[0] == 0xEF) CHECK(chip.top_address_byte == 0);
}

TEST_CASE("a W25Q256FV that loses power at any command writes nowhere else") {
  for (int commands = 0; commands < 20; ++commands) {
    CAPTURE(commands);
    NorChip chip = early_large_chip(true);
    SpiNorFlash flash(NorChip::transfer, &chip, 0x1002000, 4096);
    REQUIRE(flash.geometry().sector_count == 1);
    chip.after_command = [&chip, left = commands](uint8_t /*opcode*/) mutable {
      if (left-- == 0) chip.power_up();
    };
    alignas(8) const uint8_t bytes[2] = {1, 2};
    const bool is_written = flash.program(0, bytes, 2);
    CHECK(chip.sectors.size() == chip.sectors.count(0x1002));
    if (is_written) CHECK(chip.sectors.at(0x1002)[1] == 2);
  }
}

}  // namespace larder::test
