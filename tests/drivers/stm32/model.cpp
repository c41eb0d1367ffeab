#include "model.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace larder::test {
namespace {

Stm32Model* the_stm32 = nullptr;

FlashGeometry cells_of(const Stm32Part& part) {
  const uint32_t page = part.erases_to_zero() ? 128 : part.runs.front().size_kib * 1024;
  const SectorRun& last = part.runs.back();
  return {page, (last.offset_kib + last.count * last.size_kib) * 1024 / page, part.word_size,
          static_cast<uint8_t>(part.erases_to_zero() ? 0 : 0xFF)};
}

void stm32_needs(bool is_so, const char* otherwise) {
  if (!is_so) throw std::logic_error(otherwise);
}

uint32_t bank_at(uintptr_t address) {
  for (const SectorRun& run : the_stm32->part.runs) {
    if ((address - stm32_base) / 1024 - run.offset_kib < uintptr_t{run.count} * run.size_kib) return run.bank;
  }
  throw std::logic_error("there is no flash at this address");
}

// A chip has one of the three, which its driver must find. To turn off either of the first two stops them all.
bool is_cache_on(const Stm32Model& chip) {
  return chip.part.make != make_l072 && chip.part.make != make_g0b1 &&
         (chip.registers.ACR.value & silicon::flash_cache_on) != 0 &&
         (chip.registers.CR.value & silicon::icache_on) != 0;
}

void raise_ecc_fault(Stm32Model& chip, uintptr_t address) {
  silicon::Registers& registers = chip.registers;
  const TornWord kind = chip.part.torn_word;
  if (kind == TornWord::nothing) return;
  if (kind == TornWord::bus_fault) {
    stm32_needs(registers.FAULTMASK.value == 1 && (registers.CCR.value & silicon::ignore_bus_faults) != 0,
                "a bus fault stopped the chip");
    (bank_at(address) == 1 ? registers.SR1 : registers.SR2).value |= silicon::h7_ecc_detected;
  } else {
    const bool is_second = kind == TornWord::nmi_flag_per_bank && bank_at(address) == 2;
    uint32_t& flags = (is_second ? registers.ECC2R : registers.ECCR).value;
    if (flags != 0) return;
    const bool is_upper = kind == TornWord::nmi_flag_per_half && address % 16 >= 8;
    flags = is_upper ? silicon::ecc_detected_in_upper_word : silicon::ecc_detected;
    chip.nmi_due_in = 1 + chip.nmi_delay;
  }
  ++chip.faults;
}

bool erase_cells(uint32_t offset, uint32_t size) {
  Stm32Model& chip = *the_stm32;
  if (chip.is_locked || chip.is_write_protected || !chip.cells.has_power()) return false;
  chip.erased.emplace_back(stm32_base + offset, size);
  chip.buffered_word = 0;
  const uint32_t page = chip.cells.geometry().sector_size;
  bool is_ok = true;
  for (uint32_t done = 0; done < size; done += page) is_ok = is_ok && chip.cells.erase((offset + done) / page);
  if (is_ok || chip.part.torn_word == TornWord::nothing) return is_ok;
  for (uint32_t done = 0; done < size; done += 5U * chip.part.word_size) chip.tear(stm32_base + offset + done);
  return false;
}

}  // namespace

Stm32Model::Stm32Model(Stm32Part its_part, uint64_t seed) : part(std::move(its_part)), cells(cells_of(part), seed) {
  the_stm32 = this;
  cells.faults().torn_reads_fail = part.torn_word != TornWord::nothing;
}

AnyStm32Flash& Stm32Model::boot(uint32_t address, uint32_t size) {
  cells.restore_power();
  registers = {};
  registers.OPTR.value = registers.OPTCR.value = registers.SFR.value = part.options;
  registers.MEMRMP.value = part.remap;
  registers.ACR.value = silicon::flash_cache_on;
  registers.CCR.value = silicon::core_cache_on;
  registers.CR.value = silicon::icache_on;
  is_locked = true;
  has_syscfg_clock = false;
  cache = {};
  buffered_word = 0;
  driver_.reset(part.make(address, size));
  nmi_handler = [this] { return driver_->handle_nmi(); };
  return *driver_;
}

bool Stm32Model::is_at_rest() const {
  return is_locked && nmi_due_in == 0 && registers.PRIMASK.value == 0 && registers.FAULTMASK.value == 0 &&
         registers.CCR.value == silicon::core_cache_on && registers.ACR.value == silicon::flash_cache_on &&
         registers.CR.value == silicon::icache_on;
}

}  // namespace larder::test

namespace silicon {

using larder::test::stm32_base;
using larder::test::stm32_needs;
using larder::test::the_stm32;

Register::operator uint32_t() const {
  barrier();
  return this == &registers().MEMRMP && !the_stm32->has_syscfg_clock ? 0 : value;
}

Register& Register::operator=(uint32_t written) {
  Registers& all = registers();
  if (this == &all.ECCR || this == &all.ECC2R) {
    value &= ~written;
  } else if (this == &all.CCR1 || this == &all.CCR2) {
    (this == &all.CCR1 ? all.SR1 : all.SR2).value &= ~written;
  } else if (this == &all.ICSR) {
    if (written >> 31 != 0) the_stm32->nmi_due_in = 1 + the_stm32->nmi_delay;
  } else {
    value = written;
    if (this == &all.CR && (written & icache_on) == 0) the_stm32->cache = {};
  }
  return *this;
}

Registers& registers() { return the_stm32->registers; }
void start_syscfg_clock() { the_stm32->has_syscfg_clock = true; }
bool take_old_errors() { return !std::exchange(the_stm32->has_old_error, false); }

uint32_t flash_size() {
  uint32_t kib = the_stm32->part.hidden_kib;
  for (const auto& run : the_stm32->part.runs) kib += run.count * run.size_kib;
  return kib * 1024;
}

void barrier() {
  if (the_stm32->nmi_due_in != 0 && --the_stm32->nmi_due_in == 0)
    stm32_needs(the_stm32->nmi_handler(), "an NMI stopped the chip");
}

// A torn word reads as erased, which misleads the most. It raises no fault while it is in the cache or the buffer.
uint32_t load(uintptr_t address) {
  auto& chip = *the_stm32;
  if (address >= 0x1FFF0000) return flash_size() / 1024;
  auto& cached = chip.cache.at(address / 4 % chip.cache.size());
  const bool has_cache = larder::test::is_cache_on(chip);
  if (has_cache && cached.address == address) return cached.value;
  larder::test::bank_at(address);
  const uintptr_t word = address - address % chip.part.word_size;
  const bool is_buffered = chip.part.torn_word != larder::test::TornWord::bus_fault && word == chip.buffered_word;
  chip.buffered_word = word;
  uint32_t value = 0xFFFFFFFF;
  if (!chip.cells.read(static_cast<uint32_t>(address - stm32_base), &value, sizeof value) && !is_buffered)
    larder::test::raise_ecc_fault(chip, address);
  if (has_cache) cached = {address, value};
  return value;
}

void reset_flash_cache() {
  if ((registers().ACR.value & flash_cache_on) == 0) the_stm32->cache = {};
}

void invalidate_lines(uintptr_t address, uint32_t size) {
  stm32_needs(address % 32 == 0, "the address does not start a line of the cache");
  for (auto& word : the_stm32->cache) {
    if (word.address - address < (uintptr_t{size} + 31) / 32 * 32) word = {};
  }
}

bool set_lock(bool is_locked) {
  the_stm32->is_locked = is_locked;
  return true;
}

bool program(uint32_t address, const void* data, size_t size) {
  auto& chip = *the_stm32;
  if (chip.is_locked || chip.is_write_protected) return false;
  larder::test::bank_at(address);
  alignas(8) uint8_t word[32];
  std::memcpy(word, data, size);
  const uint8_t erased = chip.cells.geometry().erased_value;
  stm32_needs(size == chip.part.word_size, "this is not the chip's size of word");
  stm32_needs(std::any_of(word, word + size, [erased](uint8_t byte) { return byte != erased; }),
              "the word would read as blank, with its ECC programmed");
  chip.buffered_word = 0;
  return chip.cells.program(address - stm32_base, word, size);
}

bool erase(uint32_t bank, uint32_t number) {
  for (const auto& run : the_stm32->part.runs) {
    const uint32_t index = number - run.first_number;
    if (run.bank == bank && index < run.count)
      return larder::test::erase_cells((run.offset_kib + index * run.size_kib) * 1024, run.size_kib * 1024);
  }
  throw std::logic_error("the chip has no such sector");
}

bool erase_page_at(uint32_t address) { return larder::test::erase_cells(address - stm32_base, 128); }

}  // namespace silicon
