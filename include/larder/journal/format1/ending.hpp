// What a mount concludes from the end of a newest sector of format 1. Such a sector is never written to again.
#pragma once

#include "../entry_reader.hpp"

namespace larder {
namespace detail {
namespace format1 {

// Only the driver knows whether encrypted flash is blank, and it answers for whole units.
inline bool holds_something(const Sectors& sectors, uint32_t at, uint32_t size) {
  const uint32_t from = at & ~(sectors.unit() - 1);
  return !sectors.is_filled(at, size, sectors.erased_value()) &&
         !sectors.is_blank(from, sectors.whole_units(at + size) - from);
}

// After the last sound entry: the most seqs that the remains can have held.
inline uint32_t count_remains(const Sectors& sectors, const Sector& sector, EntryReader& entries) {
  const Position first = entries.next_position();
  const uint32_t end = entries.used_end();
  uint32_t index = first.index;
  for (uint32_t offset = first.offset; offset < end;) {
    if (entries.open(offset) && entries.position().index == index) {
      index += entries.entry().is_reading() ? 1U : 0U;
      offset = entries.offset_after();
    } else {
      // No two readings start within one stretch this short.
      const uint32_t size = smaller(min_reading_size, end - offset);
      if (holds_something(sectors, sectors.start_of(sector.place) + offset, size)) ++index;
      offset += size;
    }
  }
  return index - first.index;
}

// A journal was a ring of neighbouring sectors, indexed by ordinal. A footer says that the next had an entry, and one
// that cannot be read may. That sector is lost, and so are those after it that are spoilt or beyond the region's end.
inline uint32_t count_lost_sectors(const Sectors& sectors, const Sector& newest, uint32_t ring_size) {
  uint8_t footer[footer_size];
  if (sectors.read(sectors.start_of(newest.place) + sectors.entries_end(newest), footer, sizeof footer) &&
      load32(footer) != footer_magic) {
    return 0;
  }
  const uint32_t first_place = newest.place - newest.ordinal % ring_size;
  uint32_t lost = 1;
  for (; lost + 1 < smaller(ring_size, 2 * sectors.sector_count()); ++lost) {
    const uint32_t place = first_place + (newest.ordinal + lost + 1) % ring_size;
    if (place < sectors.sector_count() &&
        (sectors.has_header(place) || sectors.is_unused(sectors.start_of(place), sectors.entries_begin(newest)))) {
      break;
    }
  }
  return lost;
}

}  // namespace format1
}  // namespace detail
}  // namespace larder
