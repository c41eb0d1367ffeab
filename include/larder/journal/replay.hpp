// Works out from a journal's newest sector how far it had got. This only reads.
#pragma once

#include "bases.hpp"

namespace larder {
namespace detail {

class Replay {
 public:
  Replay(const Sectors& sectors, const SectorHeader& newest, Bases& bases)
      : sectors_(sectors), newest_(newest), bases_(bases) {}

  // Reads the whole sector.
  [[gnu::noinline]] Tail run() {
    begin();
    SectorScanner scanner(sectors_, newest_);
    for (Entry entry; scanner.next(entry); tail_.offset = scanner.position().offset) take(entry);
    tail_.touched = larger(tail_.offset, sectors_.used_end(newest_.place));
    count_remains();
    return end();
  }

  // Reads little more than the heads, and checks only the entries that decide something. False if all is not as a
  // clean stop leaves it. It would overlook entries behind a stretch that has been wiped.
  [[gnu::noinline]] bool run_quickly(Tail& tail) {
    begin();
    SectorScanner scanner(sectors_, newest_);
    Position deciding[3] = {};  // the last entry, the last to say what is delivered, and the one with the top stamp
    for (Entry entry; scanner.skim(entry, true); tail_.offset = scanner.position().offset) {
      const Tail before = tail_;
      take(entry);
      deciding[0] = entry.at;
      if (tail_.delivered != before.delivered) deciding[1] = entry.at;
      if (tail_.top_stamp != before.top_stamp) deciding[2] = entry.at;
    }
    EntryBytes bytes(sectors_, newest_);
    for (const Position& at : deciding) {
      if (at.offset != 0 && !(bytes.open(at.offset) && bytes.finish_as(at.index))) return false;
    }
    tail_.touched = tail_.offset;
    tail = end();
    const uint32_t next_size = smaller(sectors_.entries_end() - tail_.offset, sectors_.whole_units(small_stage + 1));
    return tail.resume == Resume::after_mount &&
           sectors_.is_blank(sectors_.start_of(newest_.place) + tail_.offset, next_size);
  }

 private:
  uint32_t seq_before(uint32_t index) const { return newest_.first_seq - 1 + index; }

  void begin() {
    tail_ = Tail::at_start_of(newest_);
    tail_.offset = sectors_.entries_begin();
    bases_.forget_sector();
    recorded_ticks_ = 0;
    is_write_whole_ = false;
  }

  void take(const Entry& entry) {
    // The last write before a mount may be torn, and read well only today. One that the same run followed was whole.
    if (is_write_whole_ && entry.at.offset == tail_.offset) tail_.firm = tail_.head;
    is_write_whole_ = !entry.head.has_more;
    tail_.head = seq_before(entry.next_index());
    if (entry.head.is_drained) tail_.delivered = seq_before(entry.at.index);
    if (entry.head.is_reading()) {
      tail_.top_stamp = larger(tail_.top_stamp, stamp_of(newest_, entry));
      tail_.last_reading = entry.at;
    } else if (entry.head.form == Form::mark) {
      if (entry.first <= tail_.head)
        tail_.delivered = larger(tail_.delivered, tail_.head - static_cast<uint32_t>(entry.first));
      recorded_ticks_ = larger(recorded_ticks_, entry.second);
    }
    bases_.note(entry, sectors_.entries_begin());
  }

  Tail end() {
    const uint32_t ticks = sectors_.read_tally(newest_.place);
    tail_.ticks = static_cast<uint8_t>(ticks);
    tail_.new_ticks = static_cast<uint8_t>(ticks - smaller(ticks, recorded_ticks_));
    const bool is_clean = is_write_whole_ && tail_.touched == tail_.offset && tail_.new_ticks == 0;
    const bool can_recover = ticks + 1 < sectors_.tally_size();
    tail_.resume = newest_.is_retired() ? Resume::never
                   : is_clean           ? Resume::after_mount
                   : can_recover        ? Resume::after_tear
                                        : Resume::never;
    return tail_;
  }

  // What follows the last sound entry may have been sent, or may read well tomorrow. So it spends as many seqs as it
  // can have held.
  void count_remains() {
    const uint32_t unit = sectors_.unit();
    const uint32_t seen_end = tail_.touched;
    EntryBytes bytes(sectors_, newest_);
    const uint32_t first =
        tail_.offset + (SectorScanner(sectors_, newest_).is_guard(tail_.offset) ? guard_size(unit) : 0);
    for (uint32_t offset = tail_.offset; offset < larger(seen_end, sectors_.whole_units(tail_.offset));) {
      const uint32_t unit_start = offset & ~(unit - 1);
      const bool has_head = open_head(bytes, offset) ||
                            (offset == first && offset + min_reading_size <= seen_end && mend_head(bytes, offset));
      const uint32_t entry_end = offset + bytes.head().entry_size();
      if (has_head) tail_.touched = larger(tail_.touched, sectors_.whole_units(entry_end));
      // Where a unit holds several entries, one program has torn them all, and their sizes with them.
      if (has_head && (!bytes.head().has_more || unit < min_reading_size)) {
        ++tail_.torn;
        offset = bytes.head().has_more ? entry_end : sectors_.whole_units(entry_end);
      } else if (is_empty_unit(unit_start)) {
        offset = unit_start + unit;
      } else {
        tail_.torn += larger<uint32_t>(unit / min_reading_size, 1);
        offset = unit_start + larger(unit, min_reading_size);
      }
    }
    tail_.head += tail_.torn;
  }

  uint32_t next_index() const { return tail_.head + 1 - newest_.first_seq; }

  bool open_head(EntryBytes& bytes, uint32_t offset) const {
    return bytes.open(offset) && ((bytes.low_index() - next_index()) & 15) <= tail_.torn;
  }

  // Tries each byte of the head as a damaged one, and lets the CRC decide. Otherwise one such byte in the newest entry
  // would look like several lost readings.
  [[gnu::noinline]] bool mend_head(EntryBytes& bytes, uint32_t offset) const {
    for (uint32_t guess = 0; guess < long_head_size << 8; ++guess) {
      if (bytes.open(offset, uint64_t{guess & 0xFF} << 8 * (guess >> 8)) && bytes.finish_as(next_index())) return true;
    }
    return false;
  }

  // Blank, or filled in by a mount.
  bool is_empty_unit(uint32_t offset) const {
    const uint32_t at = sectors_.start_of(newest_.place) + offset;
    return sectors_.is_blank(at, sectors_.unit()) ||
           sectors_.is_filled(at, sectors_.unit(), static_cast<uint8_t>(~sectors_.erased_value()));
  }

  const Sectors& sectors_;
  const SectorHeader& newest_;
  Bases& bases_;
  Tail tail_ = Tail();
  uint32_t recorded_ticks_ = 0;
  bool is_write_whole_ = false;  // the last entry so far ended its write
};

}  // namespace detail
}  // namespace larder
