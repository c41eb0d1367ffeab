// Reads a journal in seq order. Every seq comes out once: as a reading, or inside a gap that says why it is missing.
#pragma once

#include "../reading/unpack.hpp"
#include "journal.hpp"

namespace larder {

enum class Gap : uint8_t {
  none,     // a reading
  torn,     // spent on what a power cut left; possibly never accepted
  damaged,  // was on flash, and fails its checksum or cannot be read
  gone,     // its sector has been reused, evicted or formatted
};

struct JournalItem {
  Reading reading;  // if gap is none; `data` is null if the buffer was too small for `size`
  uint32_t first;   // a reading has first == last
  uint32_t last;
  Gap gap;
  bool doubtful;  // a gap that failed reads may have caused: it can pay to try again later
};

// A reader is short-lived: append nothing while it is in use. A copy goes on from the same seq, by itself.
class JournalReader {
 public:
  [[gnu::noinline]] JournalReader(const JournalBase& journal, uint32_t seq)
      : seq_(detail::larger<uint32_t>(seq, 1)),
        journal_(journal),
        read_failures_(journal.is_open() ? journal.pool().read_failures() : 0) {}

  // Returns ok, end or flash_error. Any part of `buffer` may be overwritten. A node's readings come as JSON text,
  // however they were appended. Without a buffer they are not unpacked, and `size` is what they take on flash.
  Status next(JournalItem& item, void* buffer, size_t capacity) {
    if (!journal_.is_open() || seq_ - 1 >= journal_.head()) return Status::end;
    buffer_ = static_cast<char*>(buffer);
    capacity_ = capacity;
    const uint32_t base = chain().identity.base;
    item.first = seq_;
    item.last = find(base + seq_, item) - base;
    item.doubtful = item.gap != Gap::none && pool().read_failures() != read_failures_;
    if (item.doubtful && !pool().is_answering()) {
      stretch_.end_seq = 0;
      return Status::flash_error;
    }
    seq_ = item.last + 1;
    return Status::ok;
  }

 private:
  const detail::Chain& chain() const { return journal_.chain(); }
  const detail::Pool& pool() const { return journal_.pool(); }

  // Fills in the reading or the gap, and returns its last seq. Both seqs count as the chain's do.
  [[gnu::always_inline]] uint32_t find(uint32_t seq, JournalItem& item) {
    item.gap = Gap::gone;
    if (seq <= chain().identity.dropped) return chain().identity.dropped;
    if (seq >= stretch_.end_seq) enter_sector(seq);
    uint32_t next_seq = stretch_.end_seq;
    if (stretch_.has_sector) {
      const uint32_t first_seq = stretch_.sector.first_seq;
      next_seq = first_seq + detail::smaller(read(seq - first_seq, item), next_seq - first_seq);
      if (next_seq == seq) return seq;
    } else if (!stretch_.is_hole) {
      return next_seq - 1;
    } else if (seq <= chain().delivered) {
      // Delivered sectors are not always reused in order, but one with pending readings has been destroyed.
      return detail::smaller(next_seq - 1, chain().delivered);
    }
    const uint32_t torn_from = stretch_.end_seq - detail::smaller(stretch_.end_seq, stretch_.torn);
    item.gap = item.gap == Gap::torn || seq >= torn_from ? Gap::torn : Gap::damaged;
    return (item.gap == Gap::torn ? next_seq : detail::smaller(next_seq, torn_from)) - 1;
  }

  // Starts from the nearest entry whose place is known.
  void enter_sector(uint32_t seq) {
    chain().locate(seq, stretch_);
    at_ = detail::Position();
    if (!stretch_.has_sector) return;
    const detail::Sector& sector = stretch_.sector;
    const detail::Bookmark& mark = chain().bookmark;
    const uint32_t index = seq - sector.first_seq;
    if (mark.place == sector.place && mark.ordinal == sector.ordinal && mark.at.index <= index) at_ = mark.at;
    if (is_in_newest() && chain().tail.last_reading.index <= index) at_ = chain().tail.last_reading;
  }

  bool is_in_newest() const { return stretch_.sector.place == chain().newest.place; }

  // Returns `wanted` if the sector has that reading's entry. Otherwise it returns the index of whatever comes next, and
  // the gap is `torn` if that is the mark which followed a torn write.
  [[gnu::always_inline]] uint32_t read(uint32_t wanted, JournalItem& item) {
    // Nearly always the next entry is the one, and it is checked as it is taken.
    if (at_.index == wanted) {
      detail::EntryReader entries(pool(), stretch_.sector, at_);
      if (entries.skim() && entries.entry().is_reading() && take(entries, item)) return wanted;
    }
    detail::EntryReader entries(pool(), stretch_.sector, at_);
    while (entries.next()) {
      const detail::Entry& entry = entries.entry();
      if (entries.position().index > wanted) {
        if (entry.form == detail::Form::mark && entry.second != 0) item.gap = Gap::torn;
        return entries.position().index;
      }
      at_ = entries.position();
      if (at_.index < wanted || !entry.is_reading()) continue;
      if (!take(entries, item)) item.gap = Gap::damaged;
      return wanted;
    }
    return ~uint32_t{0};
  }

  // Makes of the open entry what was appended. False if it is not sound, or neither copy of its base is.
  [[gnu::noinline]] bool take(detail::EntryReader& entries, JournalItem& item) {
    const detail::Position at = entries.position();
    item.reading.stamp = entries.stamp();
    const bool is_packed = entries.entry().form >= detail::Form::packed_first;
    if (!(is_packed && buffer_ != nullptr ? unpack(entries, item.reading) : copy(entries, item.reading))) return false;
    item.gap = Gap::none;
    at_ = entries.next_position();
    const detail::Sector& sector = stretch_.sector;
    if (!is_in_newest() || at.index < chain().tail.last_reading.index)
      chain().bookmark = detail::Bookmark{sector.place, sector.ordinal, at};
    return true;
  }

  bool copy(detail::EntryReader& entries, Reading& reading) const {
    const uint32_t index = entries.position().index;
    if (!entries.open_payload()) return false;
    const detail::Entry& entry = entries.entry();
    reading.kind = entry.form == detail::Form::with_kind    ? entry.second
                   : entry.form == detail::Form::with_shape ? detail::kind_in(entry.second)
                                                            : stretch_.sector.kind;
    reading.size = static_cast<size_t>(entries.left());
    reading.data = reading.size <= capacity_ ? buffer_ : nullptr;
    if (reading.data != nullptr) entries.copy_to(buffer_);
    return entries.is_sound(index, index);
  }

  // The second copy of a base is the next sound entry after the first.
  [[gnu::always_inline]] bool unpack(detail::EntryReader& entries, Reading& reading) const {
    const detail::Position at = entries.position();
    const uint32_t id = entries.entry().second;
    const uint32_t first_copy = pool().entries_begin() + id;
    const uint32_t end = detail::smaller(at.offset, first_copy + detail::max_payload_size + 512);
    detail::EntryReader base(pool(), stretch_.sector);
    for (uint32_t offset = first_copy; offset < end; offset += pool().unit()) {
      if (!base.open(offset) || base.entry().form != detail::Form::base || base.entry().first != id) continue;
      JsonWriter json(buffer_, capacity_);
      if (!entries.open_payload() || !detail::unpack(base, entries, json) || !base.is_sound(0, at.index)) continue;
      reading.kind = detail::kind_in(base.entry().second);
      reading.size = json.size();
      reading.data = json.fits() ? buffer_ : nullptr;
      if (entries.is_sound(at.index, at.index)) return true;
    }
    return false;
  }

  detail::Stretch stretch_ = detail::Stretch();
  detail::Position at_ = detail::Position();  // no entry before it in that sector is wanted
  uint32_t seq_;
  char* buffer_ = nullptr;
  size_t capacity_ = 0;
  const JournalBase& journal_;
  uint32_t read_failures_;
};

}  // namespace larder
