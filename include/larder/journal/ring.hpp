// A region as a ring of sectors, each laid out like this, every part starting on a program unit:
//
//   | header | header again | entries ... blank ... | footer |
//
// The footer is programmed once the next sector is open. It tells a destroyed newest sector from one never opened.
#pragma once

#include <string.h>

#include "unit_writer.hpp"

namespace larder {
namespace detail {

constexpr uint32_t footer_magic = 0x5458454E;  // "NEXT"

class Ring : public FlashRegion {
 public:
  Ring() = default;
  Ring(const FlashRegion& region, uint32_t label) : FlashRegion(region), label_(label) {}

  uint32_t start_of(uint32_t ordinal) const { return ordinal % sector_count() * sector_size(); }
  uint32_t entries_begin() const { return 2 * header_slot(); }
  uint32_t entries_end() const { return sector_size() - whole_units(4); }
  uint32_t entries_size() const { return entries_end() - entries_begin(); }

  // The header at the place of `ordinal`, from any lap. Returns ok, foreign, newer_format or other_layout.
  Status read_any_header(uint32_t ordinal, SectorHeader& header) const {
    Status status = Status::foreign;
    for (uint32_t copy = 0; copy < 2 && status == Status::foreign; ++copy) status = read_copy(ordinal, copy, header);
    return status;
  }

  bool read_header(uint32_t ordinal, SectorHeader& header) const {
    return read_any_header(ordinal, header) && header.ordinal == ordinal;
  }

  // The first copy of a header may be torn, and read well only today, unless something was programmed after it.
  bool is_committed(uint32_t ordinal) const {
    return !is_blank(start_of(ordinal) + header_slot(), header_slot() + whole_units(head_size));
  }

  bool has_no_header(uint32_t ordinal) const { return is_unused(start_of(ordinal), entries_begin()); }

  // The sector must be erased.
  bool write_header(const SectorHeader& header) const {
    uint8_t bytes[header_size];
    encode_header(layout(), header, bytes);
    const uint32_t start = start_of(header.ordinal);
    return write(start, bytes, header_size) && write(start + header_slot(), bytes, header_size);
  }

  // A footer that fails costs nothing unless the next sector is destroyed while it is the newest.
  void write_footer(uint32_t ordinal) const { write_flag(start_of(ordinal) + entries_end()); }

  bool may_have_footer(uint32_t ordinal) const {
    uint8_t bytes[4];
    return !read(start_of(ordinal) + entries_end(), bytes, 4) || load32(bytes) == footer_magic;
  }

  // A new journal starts in the last sector, where other formats start least often. A cut may leave anything there, so
  // two flags just before that sector say first that the mess is ours.
  void claim() const {
    write_flag(claim_offset());
    write_flag(claim_offset() + whole_units(4));
  }

  bool is_free_to_claim() const {
    const uint32_t last = start_of(sector_count() - 1);
    return is_unused(0, claim_offset()) &&
           (!is_blank(claim_offset(), last - claim_offset()) || is_unused(last, sector_size()));
  }

  // Whether the chip answers at all. While it does not, nothing on it is declared damaged.
  bool is_answering(uint32_t ordinal) const {
    uint8_t first = 0;
    return read(start_of(ordinal), &first, 1) || read(start_of(ordinal + 1), &first, 1);
  }

  // The offset in its sector after which all is blank.
  uint32_t used_end(uint32_t ordinal) const {
    uint32_t end = entries_end();
    uint32_t step = whole_units(32);
    while (end > entries_begin()) {
      const uint32_t size = smaller(step, end - entries_begin());
      if (is_blank(start_of(ordinal) + end - size, size)) {
        end -= size;
      } else if (step == unit()) {
        break;
      } else {
        step = unit();
      }
    }
    return end;
  }

 private:
  Layout layout() const { return Layout{unit(), sector_size(), sector_count(), label_}; }
  uint32_t header_slot() const { return whole_units(header_size); }
  uint32_t claim_offset() const { return start_of(sector_count() - 1) - 2 * whole_units(4); }

  Status read_copy(uint32_t ordinal, uint32_t copy, SectorHeader& header) const {
    uint8_t bytes[header_size];
    if (!read(start_of(ordinal) + copy * header_slot(), bytes, header_size)) return Status::foreign;
    Layout found;
    const Status status = decode_header(bytes, found, header);
    if (!status) return status;
    const Layout expected = layout();
    const bool in_place = memcmp(&found, &expected, sizeof found) == 0 && start_of(header.ordinal) == start_of(ordinal);
    return in_place ? Status::ok : Status::other_layout;
  }

  void write_flag(uint32_t offset) const {
    uint8_t bytes[4];
    store32(bytes, footer_magic);
    if (is_blank(offset, whole_units(4))) write(offset, bytes, 4);
  }

  bool write(uint32_t offset, const uint8_t* bytes, uint32_t size) const {
    UnitWriter writer(*this, offset);
    writer.put(bytes, size);
    uint8_t found[header_size];
    const size_t count = static_cast<size_t>(size);
    return writer.finish() && read(offset, found, count) && memcmp(found, bytes, count) == 0;
  }

  uint32_t label_ = 0;
};

}  // namespace detail
}  // namespace larder
