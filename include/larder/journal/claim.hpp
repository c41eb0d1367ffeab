// Tells a region that is ours to take from one that holds something else, while it has no sound header.
//
// A new journal starts in the fourth sector, which other formats hardly use alone. A cut may leave anything there, so
// two flags just before that sector say first that the mess is ours. Where the flags' cells are not blank they cannot
// be written, and it is enough that all the other sectors are unused.
#pragma once

#include "sectors.hpp"

namespace larder {
namespace detail {

[[gnu::noinline]] inline uint32_t claimed_place(const Sectors& sectors) {
  return smaller<uint32_t>(sectors.sector_count() - 1, 3);
}

// Each flag is the footer's magic, in units of its own.
inline uint32_t claim_flag_size(const Sectors& sectors) { return sectors.whole_units(sizeof footer_magic); }

// Whether only bits of a flag are programmed here. There is no telling where unused flash does not read as erased.
inline bool may_be_flag(const Sectors& sectors, uint32_t offset) {
  uint8_t flag[sizeof footer_magic];
  const uint32_t blank = sectors.erased_value() * uint32_t{0x01010101};
  return !sectors.read(offset, flag, sizeof flag) || ((load32(flag) ^ blank) & ~(footer_magic ^ blank)) == 0 ||
         !sectors.is_filled(0, 4, sectors.erased_value());
}

inline bool may_claim(const Sectors& sectors) {
  const uint32_t flag_size = claim_flag_size(sectors);
  const uint32_t start = sectors.start_of(claimed_place(sectors));
  const uint32_t flags = start - 2 * flag_size;
  const uint32_t end = start + sectors.sector_size();
  return sectors.is_unused(0, flags) && sectors.is_unused(end, sectors.start_of(sectors.sector_count()) - end) &&
         ((!sectors.is_blank(flags, 2 * flag_size) && may_be_flag(sectors, flags + flag_size)) ||
          sectors.is_unused(start, sectors.sector_size()));
}

}  // namespace detail
}  // namespace larder
