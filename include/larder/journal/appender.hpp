// The writing half of a journal: puts entries in the newest sector, and opens the next when that one is done.
#pragma once

#include "entry_writer.hpp"
#include "mount.hpp"

namespace larder {
namespace detail {

class Appender {
 protected:
  uint32_t room() const { return state_.write_offset == 0 ? 0 : ring_.entries_end() - state_.write_offset; }

  // Sectors that could not be read are passed over once: they may read again.
  uint32_t next_ordinal() const { return state_.newest.ordinal + 1 + state_.unreadable; }

  uint32_t reusable_seq() const { return larger(state_.delivered, evicted_); }
  bool is_next_reusable() const { return last_seq_under(next_ordinal()) <= reusable_seq(); }

  // Writes readings where they fit and verify. Returns ok, full or flash_error.
  Status::Code write_readings(const Reading* readings, size_t count) {
    if (!sealed_ && write_mark(false) != Status::ok) state_.write_offset = 0;
    return write(readings, count, 0, true);
  }

  // A mark is the first thing written after a mount, because the units that follow the last entry may hold a write that
  // was cut so early that they read blank. If those cells show later, they spoil the mark and no reading.
  Status::Code write_mark(bool may_move_on) {
    uint32_t prefix = state_.delivered;
    const bool says_prefix = prefix != saved_delivered_ && prefix != state_.head;
    convert_words(&prefix, sizeof prefix);
    const Reading mark = {0, state_.newest.kind, &prefix, says_prefix ? sizeof prefix : 0};
    return write(&mark, 1, flag_mark, may_move_on);
  }

  Ring ring_;
  JournalState state_ = JournalState();
  uint32_t saved_delivered_ = 0;
  uint32_t blocking_ = 0;
  uint32_t evicted_ = 0;
  uint32_t erased_ = 0;  // the ordinal whose sector was erased ahead
  bool sealed_ = false;

 private:
  // The last seq of what the sector for `ordinal` holds now: the next header on from it knows.
  uint32_t last_seq_under(uint32_t ordinal) const {
    if (ring_.has_no_header(ordinal)) return 0;
    SectorHeader header;
    for (uint32_t later = ordinal - ring_.sector_count() + 1; later < state_.newest.ordinal; ++later) {
      if (ring_.read_header(later, header)) return header.first_seq - 1;
    }
    return larger<uint32_t>(state_.newest.first_seq, 1) - 1;
  }

  Status::Code write(const Reading* readings, size_t count, uint32_t flags, bool may_move_on) {
    if (state_.delivered == state_.head) flags |= flag_drained;
    const EntryGroup group = {readings, count, state_.head + 1, flags};
    if (!write_in_newest(state_.write_offset, group)) {
      const Status::Code status = may_move_on ? write_in_new_sector(group) : Status::full;
      if (status != Status::ok) return status;
    }
    if (flags != 0) saved_delivered_ = state_.delivered;
    // A cut may have come between the first entry of this sector and that footer.
    if (!sealed_) ring_.write_footer(state_.newest.ordinal - 1);
    sealed_ = true;
    return Status::ok;
  }

  // Tries each sector that is free, once.
  Status::Code write_in_new_sector(const EntryGroup& group) {
    SectorHeader header = {state_.newest.stream, word_pair(larger(state_.top_stamp, group.readings->stamp)),
                           group.readings->kind, next_ordinal(),
                           group.first_seq,      state_.delivered,
                           state_.torn};
    const uint32_t previous = state_.newest.ordinal;
    for (; header.ordinal - previous < ring_.sector_count(); ++header.ordinal) {
      blocking_ = last_seq_under(header.ordinal);
      if (blocking_ > reusable_seq()) return Status::full;
      state_.write_offset = 0;
      const bool is_erased = erased_ == header.ordinal || ring_.erase(ring_.start_of(header.ordinal));
      erased_ = 0;
      if (!is_erased || !ring_.write_header(header)) continue;
      // Even entries that fail can make this the newest sector at the next mount, so there is no going back.
      state_.newest = header;
      state_.torn = header.torn = 0;
      state_.unreadable = state_.firm = 0;
      if (write_in_newest(ring_.entries_begin(), group)) {
        ring_.write_footer(previous);
        saved_delivered_ = header.delivered;
        return Status::ok;
      }
    }
    return Status::flash_error;
  }

  // False if the entries do not fit the newest sector, or failed there, which closes it.
  bool write_in_newest(uint32_t offset, const EntryGroup& group) {
    const SectorHeader& header = state_.newest;
    const uint32_t end = offset + ring_.whole_units(group.size(header));
    if (offset == 0 || end > ring_.entries_end() || group.first_seq - header.first_seq + group.count > max_index)
      return false;
    // No entry can be read without its header, so that is checked too.
    SectorHeader found;
    const bool is_written =
        ring_.read_any_header(header.ordinal, found) == Status::ok && group.write(ring_, header, offset);
    state_.write_offset = is_written ? end : 0;
    return is_written;
  }
};

}  // namespace detail
}  // namespace larder
