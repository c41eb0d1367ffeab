// What the clock keeps in its journal: a reading whose kind is the board's tick id, stamped when it was written, with
// this payload. It ends after the last row that has something to say.
//
//    0  tick offset    4  the trusted point's stamp (64 bits)    12  its Unix ms (64 bits)    20  its error
//   24  rate          28  the rate's error
//   32  sources       33  the suspect's source   34  flags    35  the lane being corrected    36  contested until
//   40  corrections owed from (64 bits)          48  disputed until (64 bits)                 56  doubted from
//   60  doubted until 64  that lane's last seq corrected
//   68  suspect since 72  the suspect's stamp (64 bits)          80  its Unix ms (64 bits)    88  its error
//   92  unconfirmed from (64 bits)              100  for how long
//
// The tick offset is the stamp's low 32 bits less the board's tick. Each entry repeats the last points stored, so the
// newest entry is all that a start needs.
#pragma once

#include "../journal/reader.hpp"
#include "arbiter.hpp"
#include "corrections.hpp"

namespace larder {
namespace detail {

constexpr size_t plain_clock_entry_size = 32;
constexpr size_t standing_clock_entry_size = 40;
constexpr size_t correcting_clock_entry_size = 68;
constexpr size_t suspect_clock_entry_size = 92;
constexpr size_t max_clock_entry_size = 104;

struct ClockEntry {
  Stamp written;
  SyncPoint point;
  SyncPoint suspect;
  Corrections::Kept corrections;
  Standing standing;
  uint32_t tick_offset;
  uint32_t tick_id;
  bool is_last_epoch;  // there may be no room to record the next
  bool follows_reuse;  // as read: the entries just before it have been overwritten
  uint8_t notes;       // of refusals, in the entries just before it

  size_t size() const {
    if (corrections.unconfirmed_from != 0) return max_clock_entry_size;
    if (suspect.stamp != 0) return suspect_clock_entry_size;
    if (!corrections.is_empty()) return correcting_clock_entry_size;
    return has_plain_standing() && !is_last_epoch && notes == 0 ? plain_clock_entry_size : standing_clock_entry_size;
  }

  bool has_plain_standing() const { return !standing.has(TimeSource::own) && standing.contested_until_s == 0; }
};

inline void store_point(uint8_t* to, const SyncPoint& point) {
  store64(to, point.stamp);
  store64(to + 8, static_cast<uint64_t>(point.unix_ms));
  store32(to + 16, point.error_ms);
}

// `rates` is where the rate and its error are.
inline SyncPoint load_point(const uint8_t* from, const uint8_t* rates) {
  return SyncPoint{load64(from), ms_of(load64(from + 8)), load32(from + 16), static_cast<int32_t>(load32(rates)),
                   load32(rates + 4)};
}

[[gnu::noinline]] inline Status append_clock_entry(Journal& journal, const ClockEntry& entry) {
  uint8_t bytes[max_clock_entry_size];
  store32(bytes, entry.tick_offset);
  store_point(bytes + 4, entry.point);
  store32(bytes + 24, static_cast<uint32_t>(entry.point.rate));
  store32(bytes + 28, entry.point.rate_error);
  bytes[32] = entry.standing.sources;
  bytes[33] = static_cast<uint8_t>(entry.standing.suspect_source);
  bytes[34] = static_cast<uint8_t>((entry.standing.is_lone_point ? 1 : 0) | (entry.standing.may_have_stopped ? 2 : 0) |
                                   (entry.corrections.is_utc_owed ? 4 : 0) | (entry.corrections.is_repeat ? 8 : 0) |
                                   (entry.is_last_epoch ? 16 : 0) | entry.notes << 5);
  bytes[35] = entry.corrections.progress.lane;
  store32(bytes + 36, entry.standing.contested_until_s);
  store64(bytes + 40, entry.corrections.owed_from);
  store64(bytes + 48, entry.corrections.disputed_until);
  store32(bytes + 56, entry.corrections.doubted_from_s);
  store32(bytes + 60, entry.corrections.doubted_until_s);
  store32(bytes + 64, entry.corrections.progress.seq);
  store32(bytes + 68, entry.standing.suspect_since_s);
  store_point(bytes + 72, entry.suspect);
  store64(bytes + 92, entry.corrections.unconfirmed_from);
  store32(bytes + 100, entry.corrections.unconfirmed_ms);
  const Reading reading = {entry.written, entry.tick_id, bytes, entry.size()};
  return journal.append(&reading);
}

// Steps over gaps. False at the end.
inline bool read_clock_entry(JournalReader& reader, ClockEntry& entry) {
  uint8_t bytes[max_clock_entry_size];
  JournalItem item;
  entry.follows_reuse = false;
  do {
    if (!reader.next(item, bytes, sizeof bytes)) return false;
    entry.follows_reuse = entry.follows_reuse || item.gap == Gap::gone;
  } while (item.gap != Gap::none || item.reading.size < plain_clock_entry_size || item.reading.size > sizeof bytes);
  memset(bytes + item.reading.size, 0, sizeof bytes - item.reading.size);
  entry.written = item.reading.stamp;
  entry.tick_id = item.reading.kind;
  entry.tick_offset = load32(bytes);
  entry.point = load_point(bytes + 4, bytes + 24);
  entry.suspect = load_point(bytes + 72, bytes + 24);
  const auto has_flag = [&bytes](uint8_t bit) { return (bytes[34] & bit) != 0; };
  const TimeSource suspect_source = bytes[33] == 1 ? TimeSource::own : TimeSource::receiver;
  entry.standing = {bytes[32], suspect_source, has_flag(1), has_flag(2), load32(bytes + 68), load32(bytes + 36)};
  const Progress progress = {load32(bytes + 64), bytes[35]};
  entry.corrections = {load64(bytes + 40), load64(bytes + 48),  load32(bytes + 56), load32(bytes + 60), progress,
                       load64(bytes + 92), load32(bytes + 100), has_flag(4),        has_flag(8)};
  entry.is_last_epoch = has_flag(16);
  entry.notes = static_cast<uint8_t>(bytes[34] >> 5);
  if (entry.standing.sources == 0) entry.standing.add(TimeSource::receiver);
  return true;
}

}  // namespace detail
}  // namespace larder
