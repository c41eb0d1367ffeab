// Where the sectors of an STM32's flash are, and which of them a journal may have. It needs no HAL.
#pragma once

#include <stdint.h>

namespace larder {
namespace detail {

struct Stm32Sector {
  uint32_t start;
  uint32_t size;    // 0 if there is no flash at that address
  uint32_t number;  // within its bank
  bool is_in_bank_2;
};

// The parts of the running program that can be found. Its code may start before `code`.
struct Stm32Program {
  uintptr_t vector_table;
  uintptr_t code;
  uintptr_t end;
};

struct Stm32Layout {
  uint32_t base;
  uint32_t bank_size;
  uint32_t upper_bank;   // its offset from `base`, or 0 if there is one bank; some chips have a gap before it
  uint32_t sector_size;  // of a bank's first sector
  uint16_t unit;         // the bytes that one torn write can make unreadable
  bool has_growing_sectors;
  bool is_swapped;      // bank 2 is at the lower address
  const char* refusal;  // null, unless the option bytes choose a layout that is not supported

  Stm32Sector sector_at(uint32_t address) const {
    const bool is_upper = upper_bank != 0 && address - base >= upper_bank;
    const uint32_t offset = address - base - (is_upper ? upper_bank : 0);
    if (offset >= bank_size) return Stm32Sector();
    uint32_t size = sector_size;
    uint32_t number = offset / size;
    // An F4 or F7 has four small sectors, then one as large as those four, and then sectors of twice that size.
    if (has_growing_sectors && number >= 4) {
      size *= number < 8 ? 4 : 8;
      number = 4 + number / 8;
    }
    return Stm32Sector{address - offset % size, size, number, is_upper != is_swapped};
  }

  // Null if a journal may have these bytes.
  const char* refusal_of(uint32_t address, uint32_t size, const Stm32Program& program) const {
    if (refusal != nullptr) return refusal;
    if (size == 0) return "the region's size is 0";
    const uint32_t step = sector_at(address).size;
    for (uint32_t done = 0; done < size; done += step) {
      const Stm32Sector sector = sector_at(address + done);
      if (sector.size == 0) return "the region is not inside the flash that this chip lets firmware use";
      if (sector.size != step) return "the region's sectors differ in size";
      if (sector.start != address + done || size - done < step) return "the region is not whole sectors";
    }
    const bool has_vectors = address == base || program.vector_table - address < size;
    const bool has_code = address < program.end && program.code < uintptr_t{address} + size;
    return has_vectors || has_code ? "the region overlaps the program" : nullptr;
  }
};

}  // namespace detail
}  // namespace larder
