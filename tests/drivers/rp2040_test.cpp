// The RP2040's driver, over the Pico SDK's calls as its source defines them.
#include <algorithm>
#include <cstring>
#include <larder/flash/rp2040_flash.hpp>
#include <optional>

#include "driver_checks.hpp"

namespace {

constexpr uint32_t pico_program_size = 100000;
constexpr uint32_t pico_first_free = 25 * 4096;

struct Pico {
  uint8_t size_exponent = 21;
  int other_core = PICO_OK;  // what an attempt to park it returns
  bool is_alone = false;
  uint32_t lowest_written = UINT32_MAX;
  uint32_t written_end = 0;
};

std::optional<Pico> pico;

}  // namespace

// The flash after the program. The linker's symbol is its first byte.
uint8_t pico_free_flash[PICO_FLASH_SIZE_BYTES - pico_program_size] __asm__("__flash_binary_end");

namespace {

void start_pico() {
  pico.emplace();
  std::memset(pico_free_flash, 0xFF, sizeof pico_free_flash);
}

uint8_t* pico_cells_to_write(uint32_t offset, size_t count, uint32_t alignment) {
  if (!pico->is_alone) FAIL("an interrupt or the other core could run from flash during the write");
  if ((offset | count) % alignment != 0 || offset + count > PICO_FLASH_SIZE_BYTES) FAIL("the SDK would panic");
  if (offset < pico_program_size) FAIL("the program would be destroyed");
  pico->lowest_written = std::min(pico->lowest_written, offset);
  pico->written_end = std::max(pico->written_end, offset + static_cast<uint32_t>(count));
  return pico_free_flash + (offset - pico_program_size);
}

}  // namespace

uintptr_t xip_base() { return reinterpret_cast<uintptr_t>(pico_free_flash) - pico_program_size; }

int flash_safe_execute(void (*work)(void*), void* argument, uint32_t /*timeout_ms*/) {
  if (pico->other_core != PICO_OK) return pico->other_core;
  pico->is_alone = true;
  work(argument);
  pico->is_alone = false;
  return PICO_OK;
}

void flash_range_erase(uint32_t offset, size_t count) {
  std::memset(pico_cells_to_write(offset, count, 4096), 0xFF, count);
}

void flash_range_program(uint32_t offset, const uint8_t* data, size_t count) {
  if (reinterpret_cast<uintptr_t>(data) - xip_base() < PICO_FLASH_SIZE_BYTES) FAIL("flash cannot be read now");
  uint8_t* cells = pico_cells_to_write(offset, count, 256);
  for (size_t i = 0; i < count; ++i) cells[i] &= data[i];
}

void flash_do_cmd(const uint8_t* out, uint8_t* in, size_t count) {
  REQUIRE((pico->is_alone && count == 4 && out[0] == 0x9F));
  const uint8_t id[] = {0, 0xEF, 0x40, pico->size_exponent};
  std::memcpy(in, id, sizeof id);
}

namespace larder::test {

TEST_CASE("the RP2040 driver conforms, and keeps to its region") {
  start_pico();
  const uint32_t size = 3 * 4096;
  const uint32_t start = GENERATE_COPY(+pico_first_free, PICO_FLASH_SIZE_BYTES - size);
  Rp2040Flash flash(start, size);
  CHECK(conformance_of(flash) == "conforms");
  CHECK(flash.refusal() == nullptr);

  uint8_t bytes[8] = {};
  CHECK_FALSE(flash.erase(3));
  CHECK_FALSE(flash.program(size - 4, bytes, sizeof bytes));
  CHECK_FALSE(flash.read(size - 1, bytes, 2));
  CHECK(pico->lowest_written == start);
  CHECK(pico->written_end == start + size);
}

TEST_CASE("the RP2040 driver programs bytes that are themselves in flash") {
  start_pico();
  std::memset(pico_free_flash, 0x42, 256);
  Rp2040Flash flash(pico_first_free, 8192);
  REQUIRE(flash.program(256, pico_free_flash, 256));
  CHECK(FlashRegion(flash).is_filled(256, 256, 0x42));
}

TEST_CASE("the RP2040 driver refuses a region that is not safe, and says why") {
  start_pico();
  pico->size_exponent = 20;
  const auto [start, size, why] =
      GENERATE(table<uint32_t, uint32_t, std::string>({{0, 8192, "after the program"},
                                                       {pico_first_free - 4096, 8192, "after the program"},
                                                       {pico_first_free + 256, 8192, "whole sectors"},
                                                       {pico_first_free, 10000, "whole sectors"},
                                                       {pico_first_free, 0, "whole sectors"},
                                                       {0x10080000, 8192, "not an address"},
                                                       {0x1FF000, 8192, "ends after PICO_FLASH_SIZE_BYTES"},
                                                       {0x80000, 0xFFF80000, "ends after PICO_FLASH_SIZE_BYTES"},
                                                       {0xFF000, 8192, "ends after the flash chip"}}));
  Rp2040Flash flash(start, size);
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);
  REQUIRE(flash.refusal() != nullptr);
  CHECK_THAT(flash.refusal(), Catch::Matches(".*" + why + ".*"));
  CHECK_FALSE(flash.erase(0));
  CHECK_FALSE(flash.program(0, &start, 1));
  CHECK(pico->written_end == 0);
}

TEST_CASE("the RP2040 driver trusts the board's size if the chip's id gives none") {
  start_pico();
  pico->size_exponent = GENERATE(as<uint8_t>(), 0x01, 0xFF);
  CHECK(Rp2040Flash(0x1FE000, 8192).geometry().sector_count == 2);
}

TEST_CASE("the RP2040 driver writes only while the other core can be parked") {
  start_pico();
  pico->other_core = PICO_ERROR_NOT_PERMITTED;
  Rp2040Flash flash(pico_first_free, 4 * 4096);
  Journal journal;
  REQUIRE(journal.begin(flash, 1) == Status::bad_geometry);
  CHECK_THAT(flash.refusal(), Catch::Matches(".*flash_safe_execute_core_init.*"));

  pico->other_core = PICO_OK;
  REQUIRE(journal.begin(flash, 1));
  REQUIRE(append_number(journal, 1));
  pico->other_core = PICO_ERROR_TIMEOUT;
  CHECK(append_number(journal, 2) == Status::flash_error);
  pico->other_core = PICO_OK;
  REQUIRE(append_number(journal, 3));
  CHECK(pending_numbers(journal) == std::vector<uint32_t>{1, 3});
}

}  // namespace larder::test
