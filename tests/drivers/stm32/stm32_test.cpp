// The STM32 driver, compiled for eleven chips, over a double of the HAL and a model of each chip.
#include <larder/flash/stm32/layout.hpp>

#include "../driver_checks.hpp"
#include "model.hpp"

namespace larder::test {
namespace {

constexpr uint32_t bit_20 = 1U << 20;
constexpr uint32_t bit_21 = 1U << 21;
constexpr uint32_t bit_22 = 1U << 22;
constexpr uint32_t banks_remapped = 1U << 8;

// The sectors are written out here, and not worked out as the driver does.
std::vector<Stm32Part> stm32_parts() {
  const TornWord nmi = TornWord::nmi;
  const TornWord per_bank = TornWord::nmi_flag_per_bank;
  const TornWord per_half = TornWord::nmi_flag_per_half;
  const TornWord nothing = TornWord::nothing;
  const auto growing = [](uint32_t bank_kib, uint32_t large) {
    return std::vector<SectorRun>{{0, 4, 16, 1},
                                  {64, 1, 64, 1, 4},
                                  {128, large, 128, 1, 5},
                                  {bank_kib, 4, 16, 2},
                                  {bank_kib + 64, 1, 64, 2, 4},
                                  {bank_kib + 128, large, 128, 2, 5}};
  };
  return {
      {"L476", make_l476, 8, nmi, 0, {{0, 256, 2, 1}, {512, 256, 2, 2}}},
      {"L476, swapped", make_l476, 8, nmi, 0, {{0, 256, 2, 2}, {512, 256, 2, 1}}, banks_remapped},
      {"L476, 512K in one bank", make_l476, 8, nmi, 0, {{0, 256, 2, 1}}},
      {"L476, 512K in two", make_l476, 8, nmi, bit_21, {{0, 128, 2, 1}, {256, 128, 2, 2}}},
      {"L4R5", make_l4r5, 8, nmi, bit_22, {{0, 256, 4, 1}, {1024, 256, 4, 2}}},
      {"L4R5, one bank", make_l4r5, 8, per_half, 0, {{0, 256, 8, 1}}},
      {"G474", make_g474, 8, nmi, bit_22, {{0, 128, 2, 1}, {256, 128, 2, 2}}},
      {"G474, 128K with a gap", make_g474, 8, nmi, bit_22, {{0, 32, 2, 1}, {256, 32, 2, 2}}},
      {"G474, one bank", make_g474, 8, per_half, 0, {{0, 128, 4, 1}}},
      {"G0B1", make_g0b1, 8, per_bank, bit_20, {{0, 128, 2, 1}, {256, 128, 2, 2}}},
      {"G0B1, swapped", make_g0b1, 8, per_bank, 0, {{0, 128, 2, 2}, {256, 128, 2, 1}}},
      {"G0B1, 256K in one bank", make_g0b1, 8, per_bank, 0, {{0, 128, 2, 1}}},
      {"WB55", make_wb55, 8, nmi, 200, {{0, 200, 4, 1}}, 0, 224},
      {"U575", make_u575, 16, nmi, 0, {{0, 128, 8, 1}, {1024, 128, 8, 2}}},
      {"U575, swapped", make_u575, 16, nmi, bit_20, {{0, 128, 8, 2}, {1024, 128, 8, 1}}},
      {"U575, 1M in one bank", make_u575, 16, nmi, 0, {{0, 128, 8, 1}}},
      {"H743", make_h743, 32, TornWord::bus_fault, 0, {{0, 8, 128, 1}, {1024, 8, 128, 2}}},
      {"H7A3, 1M with a gap", make_h7a3, 16, TornWord::bus_fault, 0, {{0, 64, 8, 1}, {1024, 64, 8, 2}}},
      {"F429", make_f429, 1, nothing, 0, growing(1024, 7)},
      {"F429, 1M in one bank", make_f429, 1, nothing, 0, {{0, 4, 16, 1}, {64, 1, 64, 1, 4}, {128, 7, 128, 1, 5}}},
      {"F429, 1M in two", make_f429, 1, nothing, 1U << 30, growing(512, 3)},
      {"F767", make_f767, 1, nothing, 1U << 29, {{0, 4, 32, 1}, {128, 1, 128, 1, 4}, {256, 7, 256, 1, 5}}},
      {"F767, two banks", make_f767, 1, nothing, 0, growing(1024, 7)},
      {"L072", make_l072, 4, nothing, 0, {{0, 192, 1, 1}}},
  };
}

Stm32Part stm32_part(const std::string& name) {
  for (const Stm32Part& part : stm32_parts()) {
    if (part.name == name) return part;
  }
  throw std::invalid_argument(name);
}

uint32_t address_of(const SectorRun& run, uint32_t index) {
  return stm32_base + (run.offset_kib + index * run.size_kib) * 1024;
}

// The last few of the chip's smallest sectors.
struct SmallSectors {
  SmallSectors(const Stm32Part& part, uint32_t count) {
    for (const SectorRun& run : part.runs) {
      if (run.size_kib == part.runs.front().size_kib) address = address_of(run, run.count - count);
    }
    size = count * part.runs.front().size_kib * 1024;
  }

  uint32_t address = 0;
  uint32_t size = 0;
};

std::string refusal_at(Stm32Model& chip, AnyStm32Flash& flash) {
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);
  alignas(8) uint8_t bytes[32] = {1};
  CHECK_FALSE(flash.erase(0));
  CHECK_FALSE(flash.program(0, bytes, sizeof bytes));
  CHECK_FALSE(flash.read(0, bytes, sizeof bytes));
  CHECK(chip.cells.counters().operations() == 0);
  return flash.refusal() != nullptr ? flash.refusal() : "none";
}

}  // namespace

TEST_CASE("the STM32 driver erases exactly the sector that it is given, however the banks are set") {
  for (const Stm32Part& part : stm32_parts()) {
    Stm32Model chip(part);
    for (const SectorRun& run : part.runs) {
      for (const uint32_t index : {0U, run.count / 2, run.count - 1}) {
        const uint32_t address = address_of(run, index);
        if (address == stm32_base) continue;
        CAPTURE(part.name, address);
        chip.erased.clear();
        REQUIRE(chip.boot(address, run.size_kib * 1024).erase(0));
        REQUIRE(chip.erased.front().first == address);
        REQUIRE(chip.erased.back().first + chip.erased.back().second == address + run.size_kib * 1024);
      }
    }
    CAPTURE(part.name);
    const SectorRun& last = part.runs.back();
    CHECK_FALSE(chip.boot(address_of(last, last.count), last.size_kib * 1024).erase(0));
  }
}

TEST_CASE("the STM32 driver conforms, and keeps to its region") {
  const std::string name = GENERATE("L476", "G474, one bank", "G0B1", "U575", "H7A3, 1M with a gap", "F429", "L072");
  CAPTURE(name);
  Stm32Model chip(stm32_part(name));
  const SmallSectors region(chip.part, 2);
  AnyStm32Flash& flash = chip.boot(region.address, region.size);
  CHECK(conformance_of(flash) == "conforms");
  CHECK(flash.refusal() == nullptr);

  alignas(8) uint8_t bytes[64] = {1};
  CHECK_FALSE(flash.erase(2));
  CHECK_FALSE(flash.program(region.size - 32, bytes, sizeof bytes));
  CHECK_FALSE(flash.read(region.size - 1, bytes, 2));
  if (chip.part.word_size > 1) CHECK_FALSE(flash.program(2, bytes, 32));
  CHECK(chip.cells.misuse().empty());
  CHECK(chip.is_at_rest());
}

TEST_CASE("a journal on an STM32's largest sectors, and across two banks, keeps its readings") {
  const auto [name, address, size] = GENERATE(table<std::string, uint32_t, uint32_t>(
      {{"F767", 0x08180000, 0x80000}, {"H743", 0x080E0000, 0x40000}, {"L476, swapped", 0x0807F800, 0x1000}}));
  CAPTURE(name);
  Stm32Model chip(stm32_part(name));
  Journal journal;
  REQUIRE(journal.begin(chip.boot(address, size), 1));
  const std::vector<uint32_t> accepted = append_until_refused(journal, 8);
  REQUIRE(accepted.size() == 8);
  REQUIRE(journal.begin(chip.boot(address, size), 2));
  CHECK(pending_numbers(journal) == accepted);
}

TEST_CASE("a torn word on an STM32 fails each read of it, and no other, until it is erased") {
  for (const Stm32Part& part : stm32_parts()) {
    if (part.torn_word == TornWord::nothing) continue;
    for (const uint32_t delay : {0U, 20U}) {
      CAPTURE(part.name, delay);
      Stm32Model chip(part);
      chip.nmi_delay = delay;
      const SmallSectors region(part, 2);
      AnyStm32Flash& flash = chip.boot(region.address, region.size);
      const uint32_t unit = flash.geometry().program_size;
      for (const uint32_t end : {2 * unit, 4 * unit}) chip.tear(region.address + end - part.word_size);
      chip.registers.ECCR.value = silicon::ecc_corrected;

      uint8_t bytes[160];
      for (const uint32_t torn : {unit, unit, 3 * unit, unit, unit}) REQUIRE_FALSE(flash.read(torn + 1, bytes, 1));
      REQUIRE(flash.read(0, bytes, unit));
      REQUIRE(flash.read(2 * unit, bytes, unit));
      REQUIRE_FALSE(flash.read(2 * unit, bytes, unit + 1));
      REQUIRE(chip.is_at_rest());
      REQUIRE(flash.erase(0));
      REQUIRE(flash.read(0, bytes, sizeof bytes));
    }
  }
}

TEST_CASE("a journal on an STM32 loses no accepted reading to power cuts that tear words") {
  const std::string name = GENERATE("L476", "G474, one bank", "G0B1", "U575", "H7A3, 1M with a gap", "L072");
  const uint64_t seed = GENERATE(1U, 2U);
  CAPTURE(name, seed);
  Stm32Model chip(stm32_part(name), seed);
  testing::Dice dice(seed);
  const SmallSectors region(chip.part, 4);
  std::vector<uint32_t> unreleased;
  uint32_t number = 0;
  uint32_t accepted = 0;
  for (uint32_t boot = 1; boot <= 60; ++boot) {
    CAPTURE(boot);
    Journal journal;
    REQUIRE(journal.begin(chip.boot(region.address, region.size), boot));
    const std::vector<uint32_t> found = pending_numbers(journal);
    REQUIRE(std::includes(found.begin(), found.end(), unreleased.begin(), unreleased.end()));
    if (boot % 3 == 0) {
      journal.release(journal.head());
      unreleased.clear();
    }
    chip.cells.cut_power_after(dice.byte() % 64);
    for (; append_number(journal, ++number); ++accepted) unreleased.push_back(number);
    REQUIRE_FALSE(chip.cells.has_power());
  }
  CHECK(accepted > 200);
  CHECK((chip.faults > 0) == (chip.part.torn_word != TornWord::nothing));
  CHECK(chip.cells.misuse().empty());
}

TEST_CASE("a power cut at any step of an STM32's first boot leaves a region that works") {
  const std::string name = GENERATE("G474, 128K with a gap", "H7A3, 1M with a gap");
  uint32_t cut = 0;
  for (;; ++cut) {
    CAPTURE(name, cut);
    Stm32Model chip(stm32_part(name), cut);
    const SmallSectors region(chip.part, 4);
    Journal journal;
    AnyStm32Flash& flash = chip.boot(region.address, region.size);
    chip.cells.cut_power_after(cut);
    if (journal.begin(flash, 1) && append_number(journal, 1) && chip.cells.has_power()) break;
    REQUIRE(journal.begin(chip.boot(region.address, region.size), 2));
    REQUIRE(append_number(journal, 2));
    REQUIRE(pending_numbers(journal).back() == 2);
  }
  CHECK(cut > 10);
}

TEST_CASE("the STM32 driver leaves other NMIs to the firmware") {
  Stm32Model chip(stm32_part("L476"));
  AnyStm32Flash& flash = chip.boot(0x08080000, 4096);
  REQUIRE(flash.geometry().sector_count == 2);
  CHECK_FALSE(flash.handle_nmi());
  chip.registers.ECCR.value = silicon::ecc_detected;  // as from the program's own code
  CHECK_FALSE(flash.handle_nmi());
  CHECK(chip.registers.ECCR.value == silicon::ecc_detected);
}

TEST_CASE("an NMI handler that does not ask the STM32 driver is found at the first begin") {
  Stm32Model chip(stm32_part("L476"));
  AnyStm32Flash& flash = chip.boot(0x08080000, 4096);
  chip.nmi_handler = [] { return true; };
  CHECK(refusal_at(chip, flash) == "NMI_Handler must start with: if (flash.handle_nmi()) return;");
}

TEST_CASE("the STM32 driver reports its own failures, and not those from before") {
  Stm32Model chip(stm32_part("L476"));
  AnyStm32Flash& flash = chip.boot(0x08080000, 4096);
  const uint64_t word = 1;
  chip.has_old_error = true;
  CHECK(flash.erase(0));
  chip.has_old_error = true;
  CHECK(flash.program(0, &word, 8));
  chip.is_write_protected = true;
  CHECK_FALSE(flash.erase(0));
  CHECK_FALSE(flash.program(8, &word, 8));
  CHECK(chip.is_at_rest());
}

TEST_CASE("an STM32's word that was given only erased bytes can still be programmed") {
  Stm32Model chip(stm32_part("U575"));
  AnyStm32Flash& flash = chip.boot(0x08080000, 16384);
  const uint64_t words[] = {UINT64_MAX, UINT64_MAX, 1, 2};
  CHECK(flash.program(0, words, 32));
  CHECK(flash.program(0, words + 2, 16));
  CHECK(chip.cells.counters().programs == 2);
}

TEST_CASE("the STM32 driver refuses a region that is not safe, and says why") {
  const auto [name, address, size, why] = GENERATE(table<std::string, uint32_t, uint32_t, std::string>({
      {"L476", 0x08080000, 0, "size is 0"},
      {"L476", 0x08080400, 0x1000, "not whole sectors"},
      {"L476", 0x08080000, 0x1400, "not whole sectors"},
      {"L476", 0x00080000, 0x1000, "not inside the flash"},
      {"L476", 0x080FF800, 0x1000, "not inside the flash"},
      {"L476", 0x08080000, 0xFFFFF800, "not inside the flash"},
      {"L476", 0x08000000, 0x1000, "overlaps the program"},
      {"L476", 0x0800F800, 0x1000, "overlaps the program"},
      {"G474, one bank", 0x08040800, 0x2000, "not whole sectors"},
      {"G474, 128K with a gap", 0x08011000, 0x1000, "not inside the flash"},
      {"H7A3, 1M with a gap", 0x0807E000, 0x4000, "not inside the flash"},
      {"WB55", 0x080C7000, 0x2000, "not inside the flash"},
      {"F429", 0x08010000, 0x30000, "differ in size"},
      {"F429", 0x08030000, 0x40000, "not whole sectors"},
  }));
  CAPTURE(name, address, size);
  Stm32Model chip(stm32_part(name));
  AnyStm32Flash& flash = chip.boot(address, size);
  chip.registers.VTOR = 0x08010000;  // after a bootloader
  CHECK_THAT(refusal_at(chip, flash), Catch::Matches(".*" + why + ".*"));
}

TEST_CASE("the STM32 driver refuses banks whose sector numbers are in doubt") {
  const auto [part, why] = GENERATE(table<Stm32Part, std::string>(
      {{{"F429", make_f429, 1, TornWord::nothing, 0, stm32_part("F429").runs, banks_remapped}, "swapped"},
       {{"L4R5", make_l4r5, 8, TornWord::nmi, bit_22, {{0, 128, 8, 1}}}, "DBANK and DB1M"}}));
  Stm32Model chip(part);
  CHECK_THAT(refusal_at(chip, chip.boot(0x08080000, 0x40000)), Catch::Matches(".*" + why + ".*"));
}

TEST_CASE("an STM32's region may lie before or after the program's code, and not in it") {
  const detail::Stm32Layout layout = {stm32_base, 0x100000, 0, 0x4000, 1, true, false, nullptr};
  CHECK(layout.refusal_of(0x08004000, 0xC000, {stm32_base, 0x08010000, 0x08040001}) == nullptr);
  CHECK(layout.refusal_of(0x08004000, 0xC000, {stm32_base, 0x0800FFFF, 0x08040001}) != nullptr);
  CHECK(layout.refusal_of(0x08040000, 0x40000, {stm32_base, 0x08000200, 0x08040000}) == nullptr);
  CHECK(layout.refusal_of(0x08040000, 0x40000, {stm32_base, 0x08000200, 0x08040001}) != nullptr);
}

}  // namespace larder::test
