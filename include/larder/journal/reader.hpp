// Reads a journal in seq order. Every seq comes out once: as a reading, or inside a gap that says why it is missing.
#pragma once

#include "journal.hpp"
#include "stored_reading.hpp"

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
  JournalReader(const Journal& journal, uint32_t seq)
      : journal_(journal),
        chain_(journal.chain()),
        seq_(detail::larger<uint32_t>(seq, 1)),
        read_failures_(journal.region().read_failures()) {}

  // Returns ok, end or flash_error. Any part of `buffer` may be overwritten. A node's readings come as JSON text,
  // however they were appended. Without a buffer they are not unpacked, and `size` is what they take on flash.
  Status next(JournalItem& item, void* buffer, size_t capacity) {
    if (!journal_.is_open() || seq_ - 1 >= journal_.head()) return Status::end;
    const uint32_t base = chain_.identity.base;
    const uint32_t last = find(base + seq_, item, buffer, capacity);
    item.first = seq_;
    item.last = last - base;
    item.doubtful = item.gap != Gap::none && chain_.sectors.read_failures() != read_failures_;
    if (item.doubtful && !chain_.sectors.is_answering()) {
      stretch_.end_seq = 0;
      return Status::flash_error;
    }
    seq_ = item.last + 1;
    return Status::ok;
  }

 private:
  // Fills in the reading or the gap, and returns its last seq. Both seqs count as the chain's do.
  [[gnu::always_inline]] uint32_t find(uint32_t seq, JournalItem& item, void* buffer, size_t capacity) {
    item.gap = Gap::gone;
    if (seq <= chain_.identity.dropped) return chain_.identity.dropped;
    if (seq >= stretch_.end_seq) enter_sector(seq);
    const uint32_t torn_from = stretch_.end_seq - detail::smaller(stretch_.end_seq, stretch_.torn);
    if (!stretch_.has_sector) {
      // Delivered sectors are not always reused in order, but one with pending readings has been destroyed.
      if (!stretch_.is_hole) return stretch_.end_seq - 1;
      if (seq <= chain_.delivered) return detail::smaller(stretch_.end_seq - 1, chain_.delivered);
      item.gap = seq >= torn_from ? Gap::torn : Gap::damaged;
      return (seq >= torn_from ? stretch_.end_seq : torn_from) - 1;
    }
    const detail::SectorHeader& header = stretch_.header;
    const detail::Found found =
        detail::find_reading(chain_.sectors, header, seq - header.first_seq, at_, item.reading, buffer, capacity);
    const uint32_t next_seq = header.first_seq + detail::smaller(found.index, stretch_.end_seq - header.first_seq);
    if (next_seq == seq) {
      item.gap = found.is_sound ? Gap::none : Gap::damaged;
      if (header.place != chain_.newest.place || at_.index < chain_.tail.last_reading.index)
        chain_.bookmark = detail::Bookmark{header.place, header.rank(), at_};
      return seq;
    }
    item.gap = found.is_after_tear || seq >= torn_from ? Gap::torn : Gap::damaged;
    return (item.gap == Gap::torn ? next_seq : detail::smaller(next_seq, torn_from)) - 1;
  }

  // Starts from the nearest entry whose place is known.
  void enter_sector(uint32_t seq) {
    chain_.locate(seq, stretch_);
    at_ = detail::Position();
    if (!stretch_.has_sector) return;
    const detail::SectorHeader& header = stretch_.header;
    const detail::Bookmark& mark = chain_.bookmark;
    const uint32_t index = seq - header.first_seq;
    if (mark.place == header.place && mark.rank == header.rank() && mark.at.index <= index) at_ = mark.at;
    if (header.place == chain_.newest.place && chain_.tail.last_reading.index <= index) at_ = chain_.tail.last_reading;
  }

  const Journal& journal_;
  const detail::Chain& chain_;
  detail::Stretch stretch_ = detail::Stretch();
  detail::Position at_ = detail::Position();
  uint32_t seq_;
  uint32_t read_failures_;
};

}  // namespace larder
