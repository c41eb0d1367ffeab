// Works out a journal's state from what is on flash. Mounting only reads.
#pragma once

#include "sector_scanner.hpp"

namespace larder {
namespace detail {

// Room is kept above this for the seqs that a mount may have to spend.
constexpr uint32_t max_seq = 0xFFF00000;

struct JournalState {
  SectorHeader newest;    // of the sector being written
  uint64_t top_stamp;     // the highest stamp ever appended
  uint32_t head;          // the last seq spent
  uint32_t delivered;     // the unbroken delivered prefix
  uint32_t write_offset;  // in the newest sector; 0 once it is closed
  uint32_t torn;          // seqs spent by this mount, which the next header will record
  uint32_t unreadable;    // sectors after the newest that were opened, and cannot be read now
};

// Returns ok, blank, foreign, newer_format, other_layout or flash_error. Sets newest.ordinal as well as it can even so.
inline Status find_newest_sector(const Ring& ring, SectorHeader& newest) {
  Status result = Status::blank;
  // Go round again if a read failed: to miss the newest sector is to declare its readings lost.
  for (uint32_t i = 0; i < ring.sector_count() * (ring.failed_reads() == 0 ? 1U : 2U); ++i) {
    SectorHeader header;
    const Status status = ring.read_any_header(i, header);
    if (status == Status::foreign) continue;
    if (!status) return status;
    if ((!result || header.ordinal > newest.ordinal) && ring.is_committed(i)) {
      newest = header;
      result = Status::ok;
    }
  }
  if (result || ring.is_free_to_claim()) return result;
  return ring.failed_reads() == 0 ? Status::foreign : Status::flash_error;
}

inline void replay_newest_sector(const Ring& ring, JournalState& state) {
  const uint32_t before = state.newest.first_seq - 1;
  state.delivered = state.newest.delivered;
  state.top_stamp = state.newest.stamp;
  SectorScanner scanner(ring, state.newest);
  scanner.start(ring.entries_begin(), 0, ring.used_end(state.newest.ordinal));
  Entry entry;
  uint8_t prefix[4];
  while (scanner.next(entry, prefix, sizeof prefix)) {
    if (entry.head.has(flag_drained)) state.delivered = before + entry.head.index();
    if (!entry.head.has(flag_mark)) {
      state.top_stamp = larger(state.top_stamp, entry.reading.stamp);
    } else if (entry.reading.size == sizeof prefix) {
      state.delivered = smaller(load32(prefix), before + entry.head.index());
    }
  }
  state.torn = scanner.count_remains();
  state.head = before + scanner.index();
  // Torn cells may read differently tomorrow, and a torn write may reach further than it shows: write no more here.
  const bool clean = scanner.is_at_end() && scanner.offset() == ring.whole_units(scanner.offset());
  state.write_offset = clean ? scanner.offset() : 0;
}

// Looks for signs that a later sector was opened.
inline void look_past_newest_sector(const Ring& ring, JournalState& state) {
  const uint32_t ordinal = state.newest.ordinal;
  const bool followed = ring.may_have_footer(ordinal);
  uint32_t spoilt = 0;
  for (SectorHeader header; spoilt + 1 < ring.sector_count(); ++spoilt) {
    const uint32_t next = ordinal + spoilt + 1;
    if (ring.read_header(next - ring.sector_count(), header) || ring.has_no_header(next)) break;
  }
  // A half-made header that reads well tomorrow will say where this sector ends, so it has to end here.
  if (followed || spoilt > 0) state.write_offset = 0;
  if (!followed) return;
  // Their seqs may have been sent, so spend as many as they could have held.
  spoilt = larger<uint32_t>(spoilt, 1);
  state.torn += spoilt * smaller(ring.entries_size() / min_reading_size, max_index);
  state.unreadable = smaller(spoilt, ring.sector_count() - 2);
}

// Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
inline Status mount(const Ring& ring, JournalState& state) {
  if (ring.sector_count() < 2) return Status::bad_geometry;
  const Status status = find_newest_sector(ring, state.newest);
  if (!status) return status;
  replay_newest_sector(ring, state);
  look_past_newest_sector(ring, state);
  state.head += state.torn;
  // No journal gets near either limit in a chip's life; beyond them the arithmetic would wrap.
  if (state.head + 1 < state.newest.first_seq || state.newest.ordinal > max_seq) return Status::foreign;
  return ring.is_answering(state.newest.ordinal) ? Status::ok : Status::flash_error;
}

}  // namespace detail
}  // namespace larder
