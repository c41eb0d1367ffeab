// Works out a journal's state from what is on flash. Mounting only reads.
#pragma once

#include "sector_scanner.hpp"

namespace larder {
namespace detail {

// Room is kept above this for the seqs that a mount may have to spend.
constexpr uint32_t max_seq = 0xFFF00000;
constexpr uint32_t max_mount_passes = 4;

struct JournalState {
  SectorHeader newest;    // of the sector being written
  uint32_t head;          // the last seq spent
  uint32_t delivered;     // the unbroken delivered prefix
  uint32_t write_offset;  // in the newest sector; 0 once it is closed
  uint32_t torn;          // seqs spent by this mount, which the next header will record
  uint16_t unreadable;    // sectors after the newest that were opened, and cannot be read now
  uint16_t firm;          // seqs in the newest sector before the last write that the mount found
  uint64_t top_stamp;     // the highest stamp ever appended
};

// Returns ok, blank, foreign, newer_format or other_layout. Sets newest.ordinal as well as it can even so.
inline Status::Code find_newest_sector(const Ring& ring, SectorHeader& newest) {
  uint32_t best = 0;
  for (uint32_t sector = 0; sector < ring.sector_count(); ++sector) {
    SectorHeader header;
    const Status::Code status = ring.read_any_header(sector, header);
    if (status == Status::foreign) continue;
    if (status != Status::ok) return status;
    // A sector without entries counts only if there is no other.
    const uint32_t rank = ring.has_entries(sector) ? header.ordinal + 1 : 1;
    if (rank > best) {
      best = rank;
      newest = header;
    }
  }
  if (best <= 1 && ring.is_free_to_claim()) {
    newest.ordinal = newest.first_seq = 0;
    return Status::blank;
  }
  return best == 0 ? Status::foreign : Status::ok;
}

inline void replay_newest_sector(const Ring& ring, JournalState& state) {
  const uint32_t before = state.newest.first_seq - 1;
  state.delivered = state.newest.delivered;
  state.top_stamp = state.newest.stamp.value();
  SectorScanner scanner(ring, state.newest);
  scanner.start(ring.entries_begin(), 0, ring.used_end(state.newest.ordinal));
  Entry entry;
  uint32_t prefix = 0;
  bool is_whole = false;
  while (scanner.next(entry, &prefix, sizeof prefix)) {
    if (is_whole) state.firm = static_cast<uint16_t>(entry.head.index());
    is_whole = !entry.head.has(flag_packed);
    if (entry.head.has(flag_drained)) state.delivered = before + entry.head.index();
    if (!entry.head.has(flag_mark)) {
      state.top_stamp = larger(state.top_stamp, entry.reading.stamp);
    } else if (entry.reading.size == sizeof prefix) {
      convert_words(&prefix, sizeof prefix);
      state.delivered = smaller(prefix, before + entry.head.index());
    }
  }
  state.torn = scanner.count_remains();
  state.head = before + scanner.index();
  // Torn cells may read differently tomorrow, and a torn write may reach further than it shows: write no more here.
  if (is_whole && scanner.is_at_end()) state.write_offset = scanner.offset();
}

// Looks for signs that a later sector was opened.
inline void look_past_newest_sector(const Ring& ring, JournalState& state) {
  const uint32_t ordinal = state.newest.ordinal;
  uint32_t spoilt = 0;
  for (SectorHeader header; spoilt + 1 < ring.sector_count(); ++spoilt) {
    const uint32_t next = ordinal + spoilt + 1;
    if (ring.read_header(next - ring.sector_count(), header) || ring.has_no_header(next)) break;
  }
  if (ring.may_have_footer(ordinal)) {
    // Their seqs may have been sent, so spend as many as they could have held.
    spoilt = larger<uint32_t>(spoilt, 1);
    state.torn += spoilt * (ring.entries_size() / min_reading_size);
    state.unreadable = static_cast<uint16_t>(smaller(spoilt, ring.sector_count() - 2));
  }
  // A half-made header that reads well tomorrow will say where this sector ends, so it has to end here.
  if (spoilt > 0) state.write_offset = 0;
}

inline Status::Code mount_once(const Ring& ring, JournalState& state) {
  state = JournalState();
  if (ring.sector_count() < 2) return Status::bad_geometry;
  const Status::Code status = find_newest_sector(ring, state.newest);
  if (status != Status::ok) return status;
  replay_newest_sector(ring, state);
  look_past_newest_sector(ring, state);
  state.head += state.torn;
  // No journal gets near either limit in a chip's life; beyond them the arithmetic would wrap.
  return state.head + 1 < state.newest.first_seq || state.newest.ordinal > max_seq ? Status::foreign : Status::ok;
}

// Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
inline Status::Code mount(const Ring& ring, JournalState& state) {
  // A failed read is evidence of damage only if it fails again: believe a pass with no failures, or the same as before.
  uint32_t earlier = 0;
  for (uint32_t pass = 0; pass < max_mount_passes; ++pass) {
    const uint32_t before = ring.read_failures();
    const Status::Code status = mount_once(ring, state);
    const uint32_t failures = ring.read_failures() - before;
    if (failures == 0) return status;
    if (failures == earlier) return status == Status::foreign ? Status::flash_error : status;
    earlier = failures;
  }
  return Status::flash_error;
}

}  // namespace detail
}  // namespace larder
