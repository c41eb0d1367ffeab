// All that today's journal asks of a sector of format 1. Such a sector stays where it is until its readings are
// delivered, and is then reused like any other.
//
// Firmware that has never had format 1 can define LARDER_NO_FORMAT_1. None of this is then linked, and a region that
// holds such a sector is refused.
#pragma once

#include "../tail.hpp"
#include "sector_scanner.hpp"

namespace larder {
namespace detail {
namespace format1 {

#ifdef LARDER_NO_FORMAT_1
constexpr bool is_read = false;
#else
constexpr bool is_read = true;
#endif

inline bool wrote(const detail::SectorHeader& header) { return is_read && header.version() == 1; }

// One copy of the header, at `offset` in the region.
[[gnu::noinline]] inline bool read_header(const FlashRegion& region, uint32_t offset, detail::SectorHeader& header) {
  StoredHeader stored;
  if (!region.read(offset, &stored, sizeof stored) || stored.decode() != Status::ok || stored.layout.sector_count == 0)
    return false;
  header = converted(stored);
  return true;
}

// What the newest sector says. `lost_sectors` are later ones that cannot be read.
[[gnu::noinline]] inline Tail replay(const FlashRegion& region, const detail::SectorHeader& newest,
                                     uint32_t& lost_sectors) {
  const Ring ring(region, newest);
  Tail tail = Tail::at_start_of(newest);
  SectorScanner scanner(ring, newest);
  scanner.start(ring.entries_begin(), 0, ring.used_end(newest.ordinal));
  uint8_t prefix[4];
  bool is_whole = false;
  for (Entry entry; scanner.next(entry, prefix, sizeof prefix); is_whole = !entry.head.has(flag_packed)) {
    const uint32_t seq_before = newest.first_seq - 1 + entry.head.index();
    if (is_whole) tail.firm = seq_before;
    if (entry.head.has(flag_drained)) tail.delivered = seq_before;
    if (!entry.head.has(flag_mark)) tail.top_stamp = larger(tail.top_stamp, entry.reading.stamp);
    if (entry.head.has(flag_mark) && entry.reading.size == sizeof prefix)
      tail.delivered = smaller(load32(prefix), seq_before);
  }
  tail.torn = scanner.count_remains();
  tail.head = newest.first_seq - 1 + scanner.index() + tail.torn;

  lost_sectors = ring.may_have_footer(newest.ordinal) ? 1 : 0;
  while (lost_sectors != 0 && lost_sectors + 1 < smaller(ring.sector_count(), 2 * region.sector_count()) &&
         ring.is_spoilt(newest.ordinal + lost_sectors + 1)) {
    ++lost_sectors;
  }
  return tail;
}

// Finds the first sound reading from `at` on whose index is `wanted` or more, and leaves `at` on it. False if there is
// none. Its payload is in `buffer` if that is large enough.
inline bool find_reading(const FlashRegion& region, const detail::SectorHeader& header, uint32_t wanted, Position& at,
                         Reading& reading, void* buffer, size_t capacity) {
  const Ring ring(region, header);
  SectorScanner scanner(ring, header);
  scanner.start(larger(at.offset, ring.entries_begin()), at.index, ring.entries_end());
  for (Entry entry; scanner.next(entry, buffer, capacity);) {
    if (entry.head.has(flag_mark) || entry.head.index() < wanted) continue;
    at = Position{entry.offset, entry.head.index()};
    reading = entry.reading;
    return true;
  }
  return false;
}

}  // namespace format1
}  // namespace detail
}  // namespace larder
