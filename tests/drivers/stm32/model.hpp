// An STM32 under the double of its HAL: sectors, the lock, a cache that goes stale, and the faults of torn words.
#pragma once

#include <stm32_silicon.h>

#include <array>
#include <functional>
#include <larder/testing/strict_flash.hpp>
#include <memory>
#include <string>
#include <vector>

#include "driver.hpp"

namespace larder::test {

constexpr uint32_t stm32_base = 0x08000000;

// What a read of a torn word does.
enum class TornWord { nothing, nmi, nmi_flag_per_bank, nmi_flag_per_half, bus_fault };

// Sectors of one size that follow each other.
struct SectorRun {
  uint32_t offset_kib;
  uint32_t count;
  uint32_t size_kib;
  uint32_t bank;
  uint32_t first_number = 0;
};

// A part, with its option bytes.
struct Stm32Part {
  std::string name;
  MakeStm32Flash* make;
  uint16_t word_size;
  TornWord torn_word;
  uint32_t options;  // OPTR, OPTCR and SFR
  std::vector<SectorRun> runs;
  uint32_t remap = 0;       // MEMRMP
  uint32_t hidden_kib = 0;  // counted in the chip's size, and not for firmware

  [[nodiscard]] bool erases_to_zero() const { return make == make_l072; }
};

// One exists at a time, and the HAL's double acts on it. It throws where a real chip would hang or be harmed.
class Stm32Model {
 public:
  explicit Stm32Model(Stm32Part its_part, uint64_t seed = 1);

  // Starts again, with a new driver that the NMI handler calls.
  AnyStm32Flash& boot(uint32_t address, uint32_t size);

  void tear(uint32_t address) { cells.make_unreadable(address - stm32_base, part.word_size); }

  // As firmware leaves them: interrupts and caches on, faults not ignored, and the flash locked.
  [[nodiscard]] bool is_at_rest() const;

  struct CachedWord {
    uintptr_t address;
    uint32_t value;
  };

  Stm32Part part;
  testing::StrictFlash cells;
  silicon::Registers registers{};
  std::function<bool()> nmi_handler;                  // false if it would not return
  uint32_t nmi_delay = 0;                             // in accesses to registers, and barriers
  uint32_t faults = 0;                                // reads of torn words that raised one
  std::vector<std::pair<uint32_t, uint32_t>> erased;  // address and size
  bool has_old_error = false;
  bool is_write_protected = false;

  bool is_locked = true;
  bool has_syscfg_clock = false;
  uint32_t nmi_due_in = 0;  // 0 if none is pending
  std::array<CachedWord, 64> cache{};
  uintptr_t buffered_word = 0;

 private:
  std::unique_ptr<AnyStm32Flash> driver_;
};

}  // namespace larder::test
