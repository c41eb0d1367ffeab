// One journal's sectors, wherever in the region they lie, and the way to find the one that holds a seq.
//
// A header names the sector before it, and a footer the one after. So a drain goes from each sector straight to the
// next, and all headers are searched only for a jump, or after damage.
#pragma once

#include "bases.hpp"

namespace larder {
namespace detail {

// The seqs from some seq on that lie in one sector, or in none.
struct Stretch {
  SectorHeader header;
  uint32_t end_seq;  // the first seq after them
  uint32_t torn;     // this many seqs before that were spent on remains
  bool has_sector;
  bool is_hole;  // without a sector: there are older ones, so these were not simply the next to be reused
};

// Where a reader last was.
struct Bookmark {
  uint32_t place;
  uint64_t rank;
  Position at;
};

// What the next header will say of the stream. It is the newest header's word, unless it has changed since.
struct Identity {
  WordPair stream;
  uint32_t base;
  uint32_t device;
  uint32_t dropped;
  Drop drop;
};

// Its seqs count from the journal's birth, as a header's do.
struct Chain {
  Sectors sectors;
  uint32_t label = 0;
  uint32_t quota = no_place;  // the most sectors that pending readings may take
  Chain* next = nullptr;      // among the journals that share the region

  SectorHeader newest = SectorHeader();  // its ordinal is 0 while there is none
  Identity identity = Identity();
  Tail tail = Tail();
  Bases bases;
  uint32_t delivered = 0;  // may be ahead of what is recorded

  // The highest header, whether or not entries follow it. If none are seen, some may yet show, so a new sector has to
  // outrank it.
  uint32_t top_place = no_place;
  uint64_t top_rank = 0;

  mutable Bookmark bookmark = {no_place, 0, {0, 0}};
  mutable uint32_t needed_place = no_place;  // where the oldest pending reading was last found

  bool has_sector() const { return newest.ordinal != 0; }
  bool has_unused_top() const { return top_rank > newest.rank(); }

  // No reading up to this seq has to be kept.
  uint32_t given_up() const { return larger(delivered, identity.dropped); }

  // A sector that is more ordinals behind than this is from an earlier life of the journal.
  static uint32_t oldest_kin(uint32_t sector_count) { return 2 * sector_count + 0x100000; }

  bool read_own(uint32_t place, SectorHeader& header) const {
    return sectors.read_header(place, header) == Status::ok && header.label == label && header.rank() < newest.rank() &&
           newest.ordinal - header.ordinal <= oldest_kin(sectors.sector_count());
  }

  [[gnu::noinline]] void locate(uint32_t seq, Stretch& stretch) const {
    if (seq >= newest.first_seq) {
      stretch = Stretch{newest, tail.head + 1, tail.torn, true, false};
    } else if (!follow_links(bookmark.place, seq, stretch) && !follow_links(needed_place, seq, stretch) &&
               !follow_links(newest.previous, seq, stretch)) {
      search(seq, stretch);
    }
  }

  // The first sector that holds `seq` or a later one.
  void locate_from(uint32_t seq, Stretch& stretch) const {
    locate(seq, stretch);
    while (!stretch.has_sector) locate(stretch.end_seq, stretch);
  }

 private:
  // Tries the sector at `place` and the one after it.
  bool follow_links(uint32_t place, uint32_t seq, Stretch& stretch) const {
    if (!read_own(place, stretch.header) || stretch.header.first_seq > seq) return false;
    SectorHeader after;
    for (int step = 0; step < 2 && read_next(stretch.header, after); ++step) {
      if (seq < after.first_seq) {
        stretch.end_seq = after.first_seq;
        stretch.torn = after.torn;
        stretch.has_sector = true;
        return true;
      }
      stretch.header = after;
    }
    return false;
  }

  bool read_next(const SectorHeader& header, SectorHeader& after) const {
    if (header.place == newest.previous) {
      after = newest;
    } else if (format1::wrote(header)) {
      if (!read_own(header.place + 1, after) || !format1::wrote(after) || !sectors.has_entries(after)) return false;
    } else if (!read_own(sectors.read_footer(header.place).next_place, after)) {
      return false;
    }
    return after.ordinal == header.ordinal + 1;
  }

  [[gnu::noinline]] void search(uint32_t seq, Stretch& stretch) const {
    stretch.end_seq = newest.first_seq;
    stretch.torn = newest.torn;
    stretch.has_sector = stretch.is_hole = false;
    uint32_t place_before_end = newest.previous;
    SectorHeader header;
    for (uint32_t place = 0; place < sectors.sector_count(); ++place) {
      if (!read_own(place, header)) continue;
      const bool is_nearer = header.first_seq > seq ? header.first_seq <= stretch.end_seq
                                                    : !stretch.has_sector || header.rank() > stretch.header.rank();
      if (!is_nearer || !sectors.has_entries(header)) continue;
      if (header.first_seq <= seq) {
        stretch.header = header;
        stretch.has_sector = true;
        continue;
      }
      stretch.torn = header.first_seq == stretch.end_seq ? larger(stretch.torn, header.torn) : header.torn;
      stretch.end_seq = header.first_seq;
      place_before_end = header.previous;
    }
    if (!stretch.has_sector) return;
    if (place_before_end != stretch.header.place && !format1::wrote(stretch.header)) end_before_missing(seq, stretch);
  }

  // The sector after this one is gone, and its header was what said where this one ends. Entries beyond that end are of
  // writes that failed, and so is a sector that no footer shows to have been followed.
  void end_before_missing(uint32_t seq, Stretch& stretch) const {
    const uint32_t next_seq = sectors.read_footer(stretch.header.place).next_seq;
    if (next_seq == 0 && seq > delivered) return;  // the footer may have failed, and pending readings matter more
    stretch.has_sector = seq < next_seq;
    const uint32_t end_seq = stretch.has_sector ? next_seq : next_seq == 0 ? delivered + 1 : stretch.end_seq;
    stretch.torn = end_seq < stretch.end_seq ? 0 : stretch.torn;
    stretch.end_seq = smaller(stretch.end_seq, end_seq);
    stretch.is_hole = next_seq != stretch.header.first_seq;  // one without readings may outlast newer ones
  }
};

// The one in the list `chains` that has this label, or null.
template <class SomeChain>
SomeChain* owner_of(SomeChain* chains, uint32_t label) {
  while (chains != nullptr && chains->label != label) chains = chains->next;
  return chains;
}

}  // namespace detail
}  // namespace larder
