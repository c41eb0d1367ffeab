// Reads the parts of a sector that are no entries. Each part starts on a program unit:
//
//   | header | header again | entries ... blank ... | tally | footer |
//
// The tally has a unit for each power cut that the sector can recover from, and a last one that closes it.
// The footer is programmed once the journal's next sector has an entry, and says where that is and with which seq it
// starts. It also tells a destroyed newest sector from one that was never opened.
#pragma once

#include "../flash/region.hpp"
#include "format1/header.hpp"

namespace larder {
namespace detail {

// The most bytes of one program, on flash whose unit is no larger.
constexpr uint32_t small_stage = 32;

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
  explicit Sectors(const FlashRegion& region) { use(region); }

  [[gnu::noinline]] void use(const FlashRegion& region) {
    FlashRegion::operator=(region);
    if (sector_count() == 0) return;
    tally_size_ = static_cast<uint16_t>(tally_slots(sector_size(), unit()));
    entries_begin_ = static_cast<uint16_t>(2 * whole_units(header_size));
    entries_end_ = sector_size() - whole_units(footer_size) - tally_size_ * unit();
  }

  uint32_t start_of(uint32_t place) const { return place * sector_size(); }
  uint32_t program_size() const { return larger(small_stage, unit()); }  // the most bytes of one program
  uint32_t tally_size() const { return tally_size_; }
  uint32_t entries_begin() const { return entries_begin_; }
  uint32_t entries_end() const { return entries_end_; }
  uint32_t entries_size() const { return entries_end_ - entries_begin_; }

  // Where a slot of the tally starts in the region. The footer is after the last.
  uint32_t slot_of(uint32_t place, uint32_t slot) const { return start_of(place) + entries_end_ + slot * unit(); }

  // For a sector that may be of format 1.
  uint32_t entries_begin(const Sector& sector) const {
    return format1::wrote(sector) ? 2 * whole_units(format1::header_size) : entries_begin();
  }

  uint32_t entries_end(const Sector& sector) const {
    return format1::wrote(sector) ? sector_size() - whole_units(format1::footer_size) : entries_end();
  }

  // Returns ok, foreign, newer_format, or other_layout if it was written for another size of sector or unit.
  [[gnu::noinline]] Status::Code read_header(uint32_t place, SectorHeader& header) const {
    if (place >= sector_count()) return Status::foreign;
    Status::Code status = read_copy(start_of(place), header);
    if (status == Status::foreign) status = read_copy(start_of(place) + entries_begin() / 2, header);
    if (status == Status::foreign && format1::is_read)
      status = read_copy(start_of(place) + whole_units(format1::header_size), header);
    header.place = place;
    return status == Status::ok && (header.unit() != unit() || header.sector_size != sector_size())
               ? Status::other_layout
               : status;
  }

  // The region may have grown or shrunk since, and a lap stays a lap.
  [[gnu::noinline]] uint32_t turn_in(const SectorHeader& header) const {
    return static_cast<uint32_t>(uint64_t{header.turn} * sector_count() / larger<uint32_t>(header.sector_count, 1));
  }

  // The turn after the one at which the sector was taken, or 0 if it has no header.
  [[gnu::noinline]] uint32_t turn_after(uint32_t place) const {
    SectorHeader header;
    return read_header(place, header) == Status::ok ? turn_in(header) + 1 : 0;
  }

  bool has_header(uint32_t place) const { return turn_after(place) != 0; }

  // False, and `sector` stays as it is, if there is no header.
  [[gnu::noinline]] bool read_sector(uint32_t place, Sector& sector) const {
    SectorHeader header;
    if (read_header(place, header) != Status::ok) return false;
    sector.take(header);
    return true;
  }

  // Replaces `sector` with the one at `place`. False unless that is of the same journal, and `step` ordinals on.
  bool step_to(uint32_t place, int step, Sector& sector) const {
    const uint32_t label = sector.label;
    const uint32_t ordinal = sector.ordinal + static_cast<uint32_t>(step);
    return read_sector(place, sector) && sector.label == label && sector.ordinal == ordinal;
  }

  bool step_back(Sector& sector) const { return step_to(sector.previous, -1, sector); }

  bool step_on(Sector& sector) const {
    return step_to(format1::wrote(sector) ? sector.place + 1 : read_footer(sector.place).next_place, 1, sector);
  }

  // A header is believed only once something follows it. Until then a cut may have torn it or half erased it, or it may
  // be left from a failed attempt. This looks past the first entry's head, which may be torn and read blank.
  bool has_entries(const Sector& sector) const {
    const uint32_t begin = entries_begin(sector);
    return !is_blank(start_of(sector.place) + begin, format1::wrote(sector) ? begin : 2 * program_size());
  }

  // The offset in its sector after which no entry's unit is programmed.
  uint32_t used_end(const Sector& sector) const {
    const uint32_t start = start_of(sector.place);
    return FlashRegion::used_end(start + entries_begin(sector), start + entries_end(sector)) - start;
  }

  // Every bit is programmed.
  bool is_charged(uint32_t offset, uint32_t size) const {
    return is_filled(offset, size, static_cast<uint8_t>(~erased_value()));
  }

  // One that cannot be read names its own sector, and no end.
  Footer read_footer(uint32_t place) const {
    uint32_t words[footer_size / 4];
    if (!read(slot_of(place, tally_size()), words, sizeof words)) return Footer{place, 0};
    if (crc32(footer_magic, words, sizeof words) != crc_residue) return Footer{no_place, 0};
    convert_words(words, sizeof words);
    return Footer{words[0], words[1]};
  }

  bool has_footer(uint32_t place) const { return read_footer(place).next_place != no_place; }

  // How many slots there are up to the last that is not blank.
  uint32_t read_tally(uint32_t place) const {
    const uint32_t first = slot_of(place, 0);
    return (FlashRegion::used_end(first, first + tally_size() * unit()) - first) / unit();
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
  Status::Code read_copy(uint32_t offset, SectorHeader& header) const {
    const Status::Code status = read(offset, &header, common_header_size) ? header.decode_common() : Status::foreign;
    if (status == Status::other_layout && format1::is_read) return format1::convert(header);
    if (status != Status::ok) return status;
    return read(offset + common_header_size, header.rest(), header_size - common_header_size) ? header.decode_rest()
                                                                                              : Status::foreign;
  }

  uint16_t tally_size_ = 0;
  uint16_t entries_begin_ = 0;
  uint32_t entries_end_ = 0;
};

}  // namespace detail
}  // namespace larder
