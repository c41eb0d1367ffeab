// One journal's state, and the way to find which of its sectors holds a seq.
//
// A header names the sector before it, and a footer the one after. So a drain goes from each sector straight to the
// next, and all headers are searched only for a jump, or after damage.
#pragma once

#include "bases.hpp"
#include "pool.hpp"

namespace larder {
namespace detail {

// What has to happen before the next entry can be written in the newest sector.
enum class Resume : uint8_t {
  never,        // the sector is closed
  after_tear,   // a write was cut there: step over all that it may have touched
  after_mount,  // it looks clean, but the next units may hold a write that was cut so early that they read blank
  at_once,
};

// How far the newest sector has got. A mount works this out, and each write moves it on.
struct Tail {
  Resume resume;
  uint8_t ticks;       // used slots of the tally
  bool may_fill;       // readings may take the room that is kept for marks
  uint32_t head;       // the last seq spent
  uint32_t firm;       // the last seq that no later mount can take back
  uint32_t delivered;  // as recorded on flash
  uint32_t torn;       // seqs up to the head that were spent on remains, if that has yet to be recorded
  uint32_t offset;     // just after the last sound entry
  uint32_t resume_at;  // where the next can go
  Position last_reading;
};

// What the next header will say of the stream. It is the newest header's word, unless it has changed since.
struct Identity {
  WordPair stream;
  uint32_t base;
  uint32_t device;
  uint32_t dropped;
  Drop drop;
};

// Where a reader last was.
struct Bookmark {
  uint32_t place;
  uint32_t ordinal;  // 0 if there is none
  Position at;
};

// The seqs from some seq on that lie in one sector, or in none.
struct Stretch {
  bool has_sector;
  bool is_hole;      // without a sector: there are older ones, so these were not simply the next to be reused
  uint32_t end_seq;  // the first seq after them
  uint32_t torn;     // this many seqs before that were spent on remains
  Sector sector;
};

// What the firmware says of a journal.
struct Membership {
  Pool* pool;
  Chain* next;  // among the journals that share the pool
  uint32_t label;
  const char* name;  // goes in each sector, so that firmware without this lane can still send it; may be null
  uint32_t quota;    // the most sectors that pending readings may take
};

// The rest starts as zeros at each mount. Its seqs count from the journal's birth, as a header's do.
struct Chain : Membership {
  bool is_open;
  bool has_linked;     // this run has seen to the footer before the newest sector
  bool has_appended;   // in this run
  bool retires;        // the next sector is the journal's last
  uint32_t top_place;  // of the header with top_rank
  Tail tail;
  Sector newest;       // its ordinal is 0 while there is none
  uint32_t delivered;  // may be ahead of what is recorded
  Identity identity;
  uint32_t blocking_seq;
  uint32_t expected_size;  // of the next append; 0 for "do not erase ahead"

  // The highest header, whether or not entries follow it. If none are seen, some may yet show, so a new sector has to
  // outrank it.
  uint64_t top_rank;

  uint64_t top_stamp;  // the highest ever appended
  Bases bases;
  mutable Bookmark bookmark;
  mutable uint32_t needed_place;  // where the oldest pending reading was last found

  bool has_sector() const { return newest.ordinal != 0; }
  bool has_unused_top() const { return top_rank > newest.rank(); }

  // Of the next entry in the newest sector.
  uint32_t next_index() const { return tail.head + 1 - newest.first_seq; }

  // No reading up to this seq has to be kept.
  [[gnu::noinline]] uint32_t given_up() const { return larger(delivered, identity.dropped); }

  // A sector that is more ordinals behind than this is from an earlier life of the journal.
  static uint32_t oldest_kin(uint32_t sector_count) { return 2 * sector_count + 0x100000; }

  // The pointer to it in the pool's list, or else the null at the list's end.
  Chain*& link() const {
    Chain** link = &pool->chains;
    while (*link != nullptr && *link != this) link = &(*link)->next;
    return *link;
  }

  [[gnu::noinline]] void reset(const Membership& kept) {
    const Membership membership = kept;
    *this = Chain();
    static_cast<Membership&>(*this) = membership;
    top_place = needed_place = no_place;
  }

  // Makes this header's sector the newest, as it was before its first entry.
  [[gnu::noinline]] void begin_at(const SectorHeader& header) {
    newest.take(header);
    tail = Tail();
    tail.head = tail.firm = header.first_seq - 1;
    tail.delivered = header.delivered;
    tail.offset = tail.resume_at = pool->entries_begin();
    bases = Bases();
  }

  bool read_own(uint32_t place, Sector& sector) const { return pool->read_sector(place, sector) && is_own(sector); }

  [[gnu::noinline]] void locate(uint32_t seq, Stretch& stretch) const {
    stretch.has_sector = true;
    stretch.is_hole = false;
    if (seq >= newest.first_seq) {
      stretch.sector = newest;
      stretch.end_seq = tail.head + 1;
      stretch.torn = tail.torn;
    } else if (!(bookmark.ordinal != 0 && follow_links(bookmark.place, seq, stretch)) &&
               !follow_links(needed_place, seq, stretch) && !follow_links(newest.previous, seq, stretch)) {
      search(seq, stretch);
    }
  }

  // The first sector that holds `seq` or a later one.
  void locate_from(uint32_t seq, Stretch& stretch) const {
    for (locate(seq, stretch); !stretch.has_sector;) locate(stretch.end_seq, stretch);
  }

 private:
  bool is_own(const Sector& sector) const {
    return sector.label == label && sector.rank() < newest.rank() &&
           newest.ordinal - sector.ordinal <= oldest_kin(pool->sector_count());
  }

  // Tries the sector at `place` and the one after it.
  [[gnu::noinline]] bool follow_links(uint32_t place, uint32_t seq, Stretch& stretch) const {
    Sector sector;
    if (!read_own(place, sector) || sector.first_seq > seq) return false;
    for (int step = 0; step < 2; ++step) {
      stretch.sector = sector;
      if (!step_on(sector)) return false;
      stretch.end_seq = sector.first_seq;
      stretch.torn = sector.torn;
      if (seq < sector.first_seq) return true;
    }
    return false;
  }

  bool step_on(Sector& sector) const {
    if (sector.place == newest.previous) {
      const bool is_next = sector.ordinal + 1 == newest.ordinal;
      sector = newest;
      return is_next;
    }
    // Format 1 has no footer that names the next sector, so its neighbour has to prove itself.
    const bool is_old = format1::wrote(sector);
    return pool->step_on(sector) && is_own(sector) &&
           (!is_old || (format1::wrote(sector) && pool->has_entries(sector)));
  }

  [[gnu::noinline]] void search(uint32_t seq, Stretch& stretch) const {
    stretch.end_seq = newest.first_seq;
    stretch.torn = newest.torn;
    stretch.has_sector = false;
    uint32_t place_before_end = newest.previous;
    uint32_t ordinal_at_end = newest.ordinal;
    Sector sector;
    for (uint32_t place = 0; place < pool->sector_count(); ++place) {
      if (!read_own(place, sector)) continue;
      const bool is_nearer = sector.first_seq > seq ? sector.first_seq <= stretch.end_seq
                                                    : !stretch.has_sector || sector.rank() > stretch.sector.rank();
      if (!is_nearer || !pool->has_entries(sector)) continue;
      if (sector.first_seq <= seq) {
        stretch.sector = sector;
        stretch.has_sector = true;
        continue;
      }
      stretch.torn = sector.first_seq == stretch.end_seq ? larger(stretch.torn, sector.torn) : sector.torn;
      stretch.end_seq = sector.first_seq;
      // Sectors that hold only marks start with the same seq as the next.
      if (sector.ordinal > ordinal_at_end) continue;
      ordinal_at_end = sector.ordinal;
      place_before_end = sector.previous;
    }
    if (stretch.has_sector && place_before_end != stretch.sector.place && !format1::wrote(stretch.sector))
      end_before_missing(seq, stretch);
  }

  // The sector after this one is gone, and its header was what said where this one ends. Entries beyond that end are of
  // writes that failed, and so is a sector that no footer shows to have been followed.
  void end_before_missing(uint32_t seq, Stretch& stretch) const {
    const uint32_t next_seq = pool->read_footer(stretch.sector.place).next_seq;
    if (next_seq == 0 && seq > delivered) return;  // the footer may have failed, and pending readings matter more
    stretch.has_sector = seq < next_seq;
    const uint32_t end_seq = stretch.has_sector ? next_seq : next_seq == 0 ? delivered + 1 : stretch.end_seq;
    stretch.torn = end_seq < stretch.end_seq ? 0 : stretch.torn;
    stretch.end_seq = smaller(stretch.end_seq, end_seq);
    stretch.is_hole = next_seq != stretch.sector.first_seq;  // one without readings may outlast newer ones
  }
};

// The journal in the pool that has this label, or null.
inline Chain* owner_of(const Pool& pool, uint32_t label) {
  Chain* chain = pool.chains;
  while (chain != nullptr && chain->label != label) chain = chain->next;
  return chain;
}

}  // namespace detail
}  // namespace larder
