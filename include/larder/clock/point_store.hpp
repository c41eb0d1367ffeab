// Keeps epochs and sync points on flash. Points stay pending while readings may need them. If they outgrow the clock's
// sectors, they are thinned evenly over the time that they cover.
#pragma once

#include "clock_entry.hpp"
#include "estimate.hpp"
#include "notes.hpp"

namespace larder {
namespace detail {

class PointStore {
 public:
  Journal& journal() { return journal_; }
  const Journal& journal() const { return journal_; }
  void keep_notes_of(const NoteSource& source) { source_ = &source; }
  bool has_notes() const { return has_notes_; }
  bool read_note(void* note, size_t size) const {
    return has_notes() && detail::read_note(journal_, last_old_seq_ + 1, note, size);
  }

  // Gives the newest entry. False if that is not the last that was written: a later epoch may then be hidden behind it.
  bool load(ClockEntry& newest, uint32_t tolerance_ppm) {
    tolerance_ppm_ = tolerance_ppm;
    newest = ClockEntry();
    found_ = Bracket();
    is_found_ = false;
    for (uint32_t seq = journal_.head();; seq = 1) {
      ClockEntry entry;
      for (JournalReader reader(journal_, seq); read_clock_entry(reader, entry, tolerance_ppm_);) {
        if (entry.written != 0) newest = entry;
      }
      if (newest.written != 0 || seq <= 1) break;
    }
    follow(newest);
    return newest.written != 0 && newest.seq == journal_.head() && !newest.may_not_be_last;
  }

  // Of the newest entry.
  const SyncPoint& last_point() const { return last_point_; }
  Stamp last_written() const { return last_written_; }

  // When half of the last sector is left, the oldest is freed. The time from the oldest point until now is cut into as
  // many steps as that half holds copies, and the first point of each step is copied.
  [[gnu::noinline]] void thin(int64_t now_ms) {
    const uint32_t half = journal_.pool().entries_size() / 2;
    const uint32_t room = half + entry_room();
    const uint32_t last = last_old_seq_;
    if (journal_.delivered() >= last || journal_.has_room(room)) return;
    search(journal_.delivered() + 1, 0);
    const int64_t from_ms = ms_of(found_.after.stamp);
    const int64_t step_ms =
        magnitude(now_ms - from_ms) / (1 + half / journal_.region().whole_units(clock_copy_size + 16)) + 1;
    for (int64_t copied = -1; journal_.delivered() < last && !journal_.has_room(room);) {
      ClockEntry entry;
      if (!read_oldest(entry) || entry.seq > last) return journal_.release(last);
      const int64_t step = (ms_of(entry.point.stamp) - from_ms) / step_ms;
      entry.written = 0;
      if (entry.point.stamp != 0 && step != copied && append_clock_entry(journal_, entry, tolerance_ppm_))
        copied = step;
      journal_.release(entry.seq);
    }
  }

  // After thin(). Writes the notes too. False if the flash fails.
  bool append(ClockEntry& entry) {
    is_found_ = false;
    // Where not even thinning has made room, the new entry stands in for all the old ones.
    for (bool has_released = false;; has_released = true) {
      Status status = source_ != nullptr ? append_notes(journal_, entry, *source_, entry_room()) : Status::end;
      entry.has_notes = status == Status::ok;
      if (status != Status::full || has_released) status = append_clock_entry(journal_, entry, tolerance_ppm_);
      if (status) break;
      if (status != Status::full || has_released) return false;
      journal_.release(journal_.head());
    }
    entry.seq = journal_.head();
    follow(entry);
    return true;
  }

  // Lets all but the newest entry and its notes be overwritten when their space is needed.
  void release_old() { journal_.release(last_old_seq_); }

  // The stored points around some stamp: that of the last look_up(), if nothing has been written since.
  const Bracket& found() const { return found_; }
  bool has_at_hand(Stamp stamp) const { return stamp >= last_point_.stamp || (is_found_ && found_.serves(stamp)); }
  void look_up(Stamp stamp) { search(1, stamp); }

 private:
  [[gnu::noinline]] void search(uint32_t seq, Stamp stamp) {
    found_ = Bracket();
    is_found_ = true;
    ClockEntry entry;
    for (JournalReader reader(journal_, seq); read_clock_entry(reader, entry, tolerance_ppm_);) {
      found_.consider(entry.point, stamp);
      found_.consider(entry.second, stamp);
    }
  }

  [[gnu::noinline]] void follow(const ClockEntry& newest) {
    last_point_ = newest.point;
    last_written_ = newest.written;
    has_notes_ = newest.has_notes;
    last_old_seq_ = newest.seq - smaller<uint32_t>(newest.seq, has_notes_ ? 2 : 1);
  }

  uint32_t entry_room() const { return journal_.region().whole_units(clock_entry_size + 24); }

  // Not inlined, so that the reader is not on the stack during a write.
  [[gnu::noinline]] bool read_oldest(ClockEntry& entry) const {
    JournalReader reader(journal_, journal_.delivered() + 1);
    return read_clock_entry(reader, entry, tolerance_ppm_);
  }

  SyncPoint last_point_ = SyncPoint();
  Bracket found_ = Bracket();
  Stamp last_written_ = 0;
  uint32_t tolerance_ppm_ = 0;
  uint32_t last_old_seq_ = 0;  // before the newest entry and its notes
  bool has_notes_ = false;
  bool is_found_ = false;
  const NoteSource* source_ = nullptr;
  Journal journal_;
};

}  // namespace detail
}  // namespace larder
