// Finds the entries of one sector, in order, stepping over whatever lies between them.
#pragma once

#include "entry_bytes.hpp"
#include "tail.hpp"

namespace larder {
namespace detail {

struct Entry {
  EntryHead head;
  Position at;
  uint64_t first;   // of its numbers
  uint32_t second;  // 0 if its form has none

  uint32_t next_index() const { return at.index + (head.is_reading() ? 1 : 0); }
};

// Reads the numbers of an entry that has just been opened.
inline void read_numbers(EntryBytes& bytes, Entry& entry) {
  const Form form = (entry.head = bytes.head()).form;
  entry.first = form == Form::name ? 0 : bytes.number();
  const bool has_second = form != Form::plain && form != Form::packed_first && form != Form::name;
  entry.second = has_second ? static_cast<uint32_t>(bytes.number()) : 0;
}

// The number of a reading's stamp is signed: even for later than expected, and odd for earlier.
inline uint64_t stamp_of(const SectorHeader& header, const Entry& entry) {
  return expected_stamp(header, entry.at.index) + unzigzag(entry.first);
}

class SectorScanner {
 public:
  // Both references must outlive the scanner. A position of all zeros is the sector's start.
  SectorScanner(const Sectors& sectors, const SectorHeader& header, Position from = Position())
      : sectors_(sectors), header_(header), next_{larger(from.offset, sectors.entries_begin()), from.index} {}

  // Where an entry after the last one found would start.
  Position position() const { return next_; }

  // The next entry whose CRC holds.
  [[gnu::noinline]] bool next(Entry& entry) {
    EntryBytes bytes(sectors_, header_);
    for (uint32_t offset = next_.offset; is_within_used(offset); ++offset) {
      if (!bytes.open(offset)) continue;
      read_numbers(bytes, entry);
      // A mount spends a seq on remains as small as a byte, and the gap that it leaves is no smaller.
      const uint32_t most = next_.index + (offset - next_.offset) / 2;
      if (bytes.finish(next_.index, most, entry.at.index)) return step_past(entry, offset);
    }
    return false;
  }

  // The next entry by its head alone, which is quicker and proves nothing. It stops at anything unexpected.
  [[gnu::noinline]] bool skim(Entry& entry, bool with_stamp = false) {
    EntryBytes bytes(sectors_, header_);
    uint32_t offset = next_.offset;
    if (!bytes.open(offset) && !(is_guard(offset) && bytes.open(offset += guard_size(sectors_.unit())))) return false;
    if (bytes.low_index() != (next_.index & 15)) return false;
    entry = Entry{bytes.head(), next_, 0, 0};
    if (with_stamp || entry.head.form == Form::with_shape || !entry.head.is_reading()) read_numbers(bytes, entry);
    return step_past(entry, offset);
  }

  bool is_guard(uint32_t offset) const {
    return offset + guard_size(sectors_.unit()) <= sectors_.entries_end() &&
           sectors_.is_filled(sectors_.start_of(header_.place) + offset, short_head_size,
                              static_cast<uint8_t>(~sectors_.erased_value()));
  }

 private:
  // Most entries are where they are expected, so the end is looked for only when one is not.
  bool is_within_used(uint32_t offset) {
    if (offset <= next_.offset + guard_size(sectors_.unit())) return offset < sectors_.entries_end();
    if (used_end_ == 0) used_end_ = sectors_.used_end(header_.place);
    return offset < used_end_;
  }

  bool step_past(Entry& entry, uint32_t offset) {
    entry.at.offset = offset;
    const uint32_t end = offset + entry.head.entry_size();
    next_ = Position{entry.head.has_more ? end : sectors_.whole_units(end), entry.next_index()};
    return true;
  }

  const Sectors& sectors_;
  const SectorHeader& header_;
  Position next_;
  uint32_t used_end_ = 0;
};

}  // namespace detail
}  // namespace larder
