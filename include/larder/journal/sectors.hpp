// The parts of a sector that are no entries. Each part starts on a program unit:
//
//   | header | header again | entries ... blank ... | tally | footer |
//
// The tally has a unit for each power cut that the sector can recover from, and a last one that closes it.
// The footer is programmed once the journal's next sector has an entry, and says where that is and with which seq it
// starts. It also tells a destroyed newest sector from one that was never opened.
#pragma once

#include "format1/reading.hpp"
#include "unit_writer.hpp"

namespace larder {
namespace detail {

constexpr uint32_t footer_size = 12;
constexpr uint32_t footer_magic = 0x5458454E;  // "NEXT"
constexpr uint32_t max_tally_slots = 24;

constexpr uint32_t tally_slots(uint32_t sector_size, uint32_t unit) {
  return smaller(larger<uint32_t>(sector_size / 32 / unit, 1), max_tally_slots);
}

struct Footer {
  uint32_t next_place;  // no_place if there is no footer
  uint32_t next_seq;
};

class Sectors : public FlashRegion {
 public:
  Sectors() = default;
  [[gnu::noinline]] explicit Sectors(const FlashRegion& region) : FlashRegion(region) {}

  uint32_t start_of(uint32_t place) const { return place * sector_size(); }
  uint32_t tally_size() const { return tally_slots(sector_size(), unit()); }
  [[gnu::noinline]] uint32_t entries_begin() const { return 2 * whole_units(header_size); }
  [[gnu::noinline]] uint32_t entries_end() const { return footer_offset() - tally_size() * unit(); }
  uint32_t entries_size() const { return entries_end() - entries_begin(); }

  // Returns ok, foreign, newer_format, or other_layout if it was written for another size of sector or unit.
  [[gnu::noinline]] Status::Code read_header(uint32_t place, SectorHeader& header) const {
    if (place >= sector_count()) return Status::foreign;
    Status::Code status = read_copy(start_of(place), header);
    if (status == Status::foreign) status = read_copy(start_of(place) + whole_units(header_size), header);
    if (status == Status::foreign && format1::is_read &&
        format1::read_header(*this, start_of(place) + whole_units(format1::header_size), header)) {
      status = Status::ok;
    }
    header.place = place;
    return status == Status::ok && (header.unit() != unit() || header.sector_size != sector_size())
               ? Status::other_layout
               : status;
  }

  // A header is believed only once something follows it. Until then a cut may have torn it or half erased it, or it may
  // be left from a failed attempt. This looks past the first entry's head, which may be torn and read blank.
  bool has_entries(const SectorHeader& header) const {
    if (format1::wrote(header)) return format1::Ring(*this, header).has_entries(header.ordinal);
    return !is_blank(start_of(header.place) + entries_begin(), larger<uint32_t>(2 * small_stage, 2 * unit()));
  }

  // The offset in its sector after which no entry's unit is programmed.
  uint32_t used_end(uint32_t place) const {
    return FlashRegion::used_end(start_of(place) + entries_begin(), start_of(place) + entries_end()) - start_of(place);
  }

  // The sector must be erased.
  bool write_header(UnitWriter& writer, const SectorHeader& header) const {
    for (uint32_t offset = 0; offset < entries_begin(); offset += whole_units(header_size)) {
      writer.start(start_of(header.place) + offset, whole_units(header_size));
      for (uint32_t at = 0; at < header_size; at += 4) {
        uint32_t word = writer.checksum();
        if (at + 4 != common_header_size && at + 4 != header_size)
          memcpy(&word, reinterpret_cast<const uint8_t*>(&header) + at, sizeof word);
        writer.put_word(word);
      }
      if (!writer.finish()) return false;
    }
    return true;
  }

  // Does nothing to a footer that is not blank. One that fails costs a search, unless the next sector is destroyed.
  void write_footer(UnitWriter& writer, uint32_t place, const Footer& footer) const {
    writer.start(start_of(place) + footer_offset(), whole_units(footer_size));
    writer.start_checksum(footer_magic);
    writer.put_word(footer.next_place);
    writer.put_word(footer.next_seq);
    writer.put_word(writer.checksum());
    writer.finish();
  }

  // One that cannot be read names its own sector, and no end.
  Footer read_footer(uint32_t place) const {
    uint8_t bytes[footer_size];
    if (!read(start_of(place) + footer_offset(), bytes, sizeof bytes)) return Footer{place, 0};
    const bool is_sound = crc32(footer_magic, bytes, sizeof bytes) == crc_residue;
    return is_sound ? Footer{load32(bytes), load32(bytes + 4)} : Footer{no_place, 0};
  }

  // How many slots there are up to the last that is not blank.
  uint32_t read_tally(uint32_t place) const {
    const uint32_t first = start_of(place) + entries_end();
    return (FlashRegion::used_end(first, first + tally_size() * unit()) - first) / unit();
  }

  bool tick(UnitWriter& writer, uint32_t place, uint32_t slot) const {
    return writer.charge(start_of(place) + entries_end() + slot * unit(), unit());
  }

  // Erases a sector to destroy what it holds, so one that reads blank is spared.
  void wipe(uint32_t place) const {
    if (!is_blank(start_of(place), sector_size())) erase(start_of(place));
  }

  void wipe_all(uint32_t kept = no_place) const {
    for (uint32_t place = 0; place < sector_count(); ++place) {
      if (place != kept) wipe(place);
    }
  }

  // Whether the chip answers at all. While it does not, nothing on it is declared damaged.
  bool is_answering() const {
    uint8_t byte = 0;
    // A cut may have left any one unit unreadable.
    for (uint32_t quarter = 0; quarter < 8; ++quarter) {
      if (read(sector_size() / 4 * quarter, &byte, 1)) return true;
    }
    return false;
  }

 private:
  uint32_t footer_offset() const { return sector_size() - whole_units(footer_size); }

  Status::Code read_copy(uint32_t offset, SectorHeader& header) const {
    // A header of format 1 is shorter, and what follows it may be unreadable.
    const Status::Code status = read(offset, &header, sizeof header) ? header.decode() : Status::foreign;
    const bool may_be_format_1 = status == Status::other_layout || (status == Status::foreign && read_failures() != 0);
    return format1::is_read && may_be_format_1 && format1::read_header(*this, offset, header) ? Status::ok : status;
  }
};

}  // namespace detail
}  // namespace larder
