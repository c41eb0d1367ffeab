// What the clock keeps in its journal. An entry is a reading whose kind is the board's tick id. It is stamped when it
// is written, and has all that a start needs:
//
//    0  tick offset    4  a point's stamp (64 bits)    12  its Unix ms (42 bits), is own (1), tick's tolerance (21)
//   20  its error     24  zero                         28  the tolerance, as a fraction of 2^24
//   34  optional: bit 5 says that a page of notes is just before
//
// A point that outlasts a thinning is copied as bytes 12 to 23, under its own stamp.
// Entries of 0.2.0 have no tolerance at 12. They name the source at 32, and may have a second point at 72.
#pragma once

#include "../journal/reader.hpp"
#include "sync_point.hpp"

namespace larder {
namespace detail {

struct ClockEntry {
  SyncPoint point;
  SyncPoint second;
  Stamp written;  // 0 in a copy
  uint32_t tick_offset;
  uint32_t tick_id;
  uint32_t seq;  // as read
  bool has_notes;
  bool may_not_be_last;  // 0.2.0 had no room to record later epochs
};

constexpr size_t clock_entry_size = 32;
constexpr size_t clock_entry_size_with_notes = 35;
constexpr uint8_t has_notes_bit = 32;
constexpr size_t clock_copy_size = 12;
constexpr uint32_t suggested_error_ms = 0x7FFFFFFF;
constexpr uint32_t rate_per_ppm = 17;

[[gnu::noinline]] inline Status append_clock_entry(Journal& journal, const ClockEntry& entry, uint32_t tolerance_ppm) {
  const SyncPoint& point = entry.point;
  const uint32_t origin =
      (point.had_worse_tick ? 0xFFFFF : tolerance_ppm) << 1 | (point.source == TimeSource::own ? 1 : 0);
  uint8_t bytes[clock_entry_size_with_notes] = {};
  store32(bytes, entry.tick_offset);
  store64(bytes + 4, point.stamp);
  store64(bytes + 12, static_cast<uint64_t>(point.unix_ms) | uint64_t{origin} << stamp_ms_bits);
  store32(bytes + 20, point.source == TimeSource::suggested ? suggested_error_ms : point.error_ms);
  store32(bytes + 28, tolerance_ppm * rate_per_ppm);
  bytes[34] = has_notes_bit;
  Reading reading = {entry.written, entry.tick_id, bytes, entry.has_notes ? sizeof bytes : clock_entry_size};
  if (entry.written == 0) reading = Reading{point.stamp, entry.tick_id, bytes + 12, clock_copy_size};
  return journal.append(&reading);
}

// `old_origin` stands in where the point has none.
[[gnu::noinline]] inline void load_point(SyncPoint& point, const uint8_t* from, uint32_t old_origin,
                                         uint32_t tolerance_ppm) {
  const uint64_t time = load64(from + 8);
  const uint32_t origin = epoch_of(time) != 0 ? epoch_of(time) : old_origin;
  point = SyncPoint{
      load64(from), ms_of(time), load32(from + 16), static_cast<TimeSource>(origin & 1), origin >> 1 > tolerance_ppm,
      true};
  if (point.error_ms != suggested_error_ms) return;
  point.source = TimeSource::suggested;
  point.error_ms = 0;
}

// Steps over gaps and notes. False at the end.
[[gnu::noinline]] inline bool read_clock_entry(JournalReader& reader, ClockEntry& entry, uint32_t tolerance_ppm) {
  uint8_t bytes[104];
  JournalItem item;
  const size_t& size = item.reading.size;
  do {
    if (!reader.next(item, bytes, sizeof bytes)) return false;
  } while (item.gap != Gap::none || (size != clock_copy_size && size < clock_entry_size) || size > sizeof bytes);
  memset(bytes + size, 0, sizeof bytes - size);
  entry.written = item.reading.stamp;
  if (size == clock_copy_size) {
    memcpy(bytes + 12, bytes, clock_copy_size);
    store64(bytes + 4, entry.written);
    entry.written = 0;
  }
  // 0.2.0 stored the error of a rate, which stays under four times the tolerance.
  const uint32_t old_tolerance = load32(bytes + 28) / (4 * rate_per_ppm) << 1;
  load_point(entry.point, bytes + 4, old_tolerance | (bytes[32] == 1 ? 1 : 0), tolerance_ppm);
  load_point(entry.second, bytes + 72, old_tolerance | (bytes[33] & 1), tolerance_ppm);
  entry.tick_offset = load32(bytes);
  entry.tick_id = item.reading.kind;
  entry.seq = item.first;
  entry.may_not_be_last = (bytes[34] & 16) != 0;
  entry.has_notes = (bytes[34] & has_notes_bit) != 0;
  return true;
}

}  // namespace detail
}  // namespace larder
