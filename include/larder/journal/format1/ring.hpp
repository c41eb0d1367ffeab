// A journal of format 1 is a ring of neighbouring sectors, each laid out like this, every part starting on a program
// unit:
//
//   | header | header again | entries ... blank ... | footer |
//
// The footer is programmed once the next sector has an entry.
// It tells a destroyed newest sector from one never opened.
#pragma once

#include "../../flash/region.hpp"
#include "entry.hpp"

namespace larder {
namespace detail {
namespace format1 {

constexpr uint32_t footer_magic = 0x5458454E;  // "NEXT"

class Ring : public FlashRegion {
 public:
  // The ring that the sector with this header is part of. If the region has shrunk, it may reach outside it.
  Ring(const FlashRegion& region, const detail::SectorHeader& member)
      : region_(region),
        first_(member.place - member.ordinal % member.sector_count),
        count_(member.sector_count),
        header_slot_(region.whole_units(header_size)) {}

  const FlashRegion& region() const { return region_; }
  uint32_t sector_count() const { return count_; }

  // Not inlined, for the size of the code.
  [[gnu::noinline]] uint32_t start_of(uint32_t ordinal) const { return place_of(ordinal) * region_.sector_size(); }
  uint32_t entries_begin() const { return 2U * header_slot_; }
  uint32_t entries_end() const { return region_.sector_size() - region_.whole_units(sizeof footer_magic); }
  uint32_t entries_size() const { return entries_end() - entries_begin(); }

  // A header is believed only once there is an entry after it. This looks past the first, which may read blank.
  bool has_entries(uint32_t ordinal) const {
    return !region_.is_blank(start_of(ordinal) + entries_begin(), entries_begin());
  }

  // The sector for `ordinal` has no header of any format, or is outside the region.
  bool is_spoilt(uint32_t ordinal) const {
    if (place_of(ordinal) >= region_.sector_count()) return true;
    StoredHeader stored;
    for (uint32_t offset = 0; offset < entries_begin(); offset += header_slot_) {
      if (region_.read(start_of(ordinal) + offset, &stored, sizeof stored) &&
          crc32(0, &stored, header_size) == crc_residue)
        return false;
    }
    return !region_.is_unused(start_of(ordinal), entries_begin());
  }

  // What cannot be read may be one.
  bool may_have_footer(uint32_t ordinal) const {
    uint8_t footer[sizeof footer_magic];
    return !region_.read(start_of(ordinal) + entries_end(), footer, sizeof footer) || load32(footer) == footer_magic;
  }

  // The offset in its sector after which all is blank.
  uint32_t used_end(uint32_t ordinal) const {
    return region_.used_end(start_of(ordinal) + entries_begin(), start_of(ordinal) + entries_end()) - start_of(ordinal);
  }

 private:
  uint32_t place_of(uint32_t ordinal) const { return first_ + ordinal % count_; }

  const FlashRegion& region_;
  uint32_t first_;
  uint32_t count_;
  uint32_t header_slot_;
};

}  // namespace format1
}  // namespace detail
}  // namespace larder
