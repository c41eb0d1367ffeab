// Tells a region that is ours to take from one that holds something else, while it has no sound header.
//
// A new journal starts in the fourth sector, which other formats hardly use alone. A cut may leave anything there, so
// two flags just before that sector say first that the mess is ours. Where the flags' cells are not blank they cannot
// be written, and it is enough that all the other sectors are unused.
#pragma once

#include "sectors.hpp"

namespace larder {
namespace detail {

class Claim {
 public:
  explicit Claim(const Sectors& sectors)
      : sectors_(sectors),
        flag_size_(sectors.whole_units(sizeof footer_magic)),
        start_(sectors.start_of(place_in(sectors))) {}

  static uint32_t place_in(const Sectors& sectors) { return smaller<uint32_t>(sectors.sector_count() - 1, 3); }

  bool is_free() const {
    const uint32_t flags = start_ - 2 * flag_size_;
    const uint32_t end = start_ + sectors_.sector_size();
    return sectors_.is_unused(0, flags) && sectors_.is_unused(end, sectors_.start_of(sectors_.sector_count()) - end) &&
           ((!sectors_.is_blank(flags, 2 * flag_size_) && may_be_flag(flags + flag_size_)) ||
            sectors_.is_unused(start_, sectors_.sector_size()));
  }

  void write(UnitWriter& writer) const {
    for (uint32_t offset = start_ - 2 * flag_size_; offset < start_; offset += flag_size_) {
      writer.start(offset, flag_size_);
      writer.put_word(footer_magic);
      writer.finish();
    }
  }

 private:
  // Whether only bits of a flag are programmed here. There is no telling where unused flash does not read as erased.
  bool may_be_flag(uint32_t offset) const {
    uint8_t flag[sizeof footer_magic];
    const uint32_t blank = sectors_.erased_value() * uint32_t{0x01010101};
    return !sectors_.read(offset, flag, sizeof flag) || ((load32(flag) ^ blank) & ~(footer_magic ^ blank)) == 0 ||
           !sectors_.is_filled(0, 4, sectors_.erased_value());
  }

  const Sectors& sectors_;
  uint32_t flag_size_;
  uint32_t start_;
};

}  // namespace detail
}  // namespace larder
