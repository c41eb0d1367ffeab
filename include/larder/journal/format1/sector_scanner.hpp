// Finds the sound entries of one sector of format 1, in order, stepping over whatever lies between them.
#pragma once

#include "ring.hpp"

namespace larder {
namespace detail {
namespace format1 {

struct Entry {
  Reading reading;  // `data` is null if the payload did not fit the caller's buffer
  EntryHead head;
  uint32_t offset;  // in the sector
};

class SectorScanner {
 public:
  // Both references must outlive the scanner.
  SectorScanner(const Ring& ring, const detail::SectorHeader& header) : ring_(ring), header_(header) {}

  // No entry starts at or after `end`.
  void start(uint32_t offset, uint32_t index, uint32_t end) {
    offset_ = offset;
    index_ = index;
    end_ = end;
  }

  uint32_t offset() const { return offset_; }  // where the entry after the last sound one would start
  uint32_t index() const { return index_; }

  // The payload is checked as it is copied, so what the caller gets is what passed.
  bool next(Entry& entry, void* buffer, size_t capacity) {
    for (entry.offset = offset_; entry.offset < end_; ++entry.offset) {
      if (find_at(entry, buffer, capacity)) {
        offset_ = after(entry);
        index_ = entry.head.next_index();
        return true;
      }
    }
    return false;
  }

  // After next() has returned false: the most seqs that the remains can have held.
  uint32_t count_remains() const {
    uint32_t index = index_;
    Entry entry;
    for (entry.offset = offset_; entry.offset < end_;) {
      if (read_head(entry) == 0 && entry.head.index() == index && fits(entry)) {
        index = entry.head.next_index();
        entry.offset = after(entry);
      } else {
        // No two readings start within one stretch this short.
        const uint32_t size = smaller(min_reading_size, end_ - entry.offset);
        if (holds_something(sector() + entry.offset, size)) ++index;
        entry.offset += size;
      }
    }
    return index - index_;
  }

 private:
  static constexpr uint32_t unreadable = 0x100;

  // Returns the bits in which the check byte disagrees with the word, or `unreadable`.
  uint32_t read_head(Entry& entry) const {
    uint8_t bytes[head_size];
    if (entry.offset + head_size > ring_.entries_end() || !read(entry.offset, bytes, head_size)) return unreadable;
    entry.head = EntryHead(load32(bytes));
    return static_cast<uint32_t>(entry.head.check() ^ bytes[4]);
  }

  // Whether the entry at entry.offset is sound, given entry.head.
  bool check(Entry& entry, void* buffer, size_t capacity) {
    const EntryHead head = entry.head;
    uint8_t bytes[32];
    store32(bytes, head.value());
    bytes[4] = head.check();
    crc_ = crc32(entry_seed(header_, ring_.region().sector_size(), entry.offset), bytes, head_size);
    cursor_ = entry.offset + head_size;
    EntryFields fields = EntryFields();
    if (!fits(entry) || !take(&fields, head.fields_size())) return false;
    convert_words(&fields, sizeof fields);
    fields.decode(header_, head, entry.reading);

    const bool wanted = entry.reading.size <= capacity;
    entry.reading.data = wanted ? buffer : nullptr;
    if (wanted && !take(buffer, head.payload_size())) return false;
    for (uint32_t left = crc_size + (wanted ? 0 : head.payload_size()); left > 0;) {
      const uint32_t size = smaller<uint32_t>(left, sizeof bytes);
      if (!take(bytes, size)) return false;
      left -= size;
    }
    return crc_ == crc_residue;
  }

  // Reads on from the cursor, and adds what it reads to the checksum.
  bool take(void* out, uint32_t size) {
    if (!read(cursor_, out, size)) return false;
    cursor_ += size;
    crc_ = crc32(crc_, out, static_cast<size_t>(size));
    return true;
  }

  bool find_at(Entry& entry, void* buffer, size_t capacity) {
    uint32_t mend = read_head(entry);
    if (mend == 0) return entry.head.index() >= index_ && check(entry, buffer, capacity);
    if (mend == unreadable || entry.offset != offset_) return false;
    // An entry should start here. Try each byte of the head as the bad one, and let the CRC decide. Otherwise a bad
    // size in the newest entry would look like several lost readings.
    const uint32_t found = entry.head.value();
    for (uint32_t place = 0; place < head_size; ++place, mend <<= 8) {
      entry.head = EntryHead(found ^ mend);
      if (entry.head.index() == index_ && check(entry, buffer, capacity)) return true;
    }
    return false;
  }

  // Only the driver knows whether encrypted flash is blank, and it answers for whole units.
  bool holds_something(uint32_t at, uint32_t size) const {
    const uint32_t from = at & ~(ring_.region().unit() - 1);
    return !ring_.region().is_filled(at, size, ring_.region().erased_value()) &&
           !ring_.region().is_blank(from, ring_.region().whole_units(at + size) - from);
  }

  uint32_t sector() const { return ring_.start_of(header_.ordinal); }
  bool fits(const Entry& entry) const { return entry.offset + entry.head.size() <= ring_.entries_end(); }

  uint32_t after(const Entry& entry) const {
    const uint32_t end = entry.offset + entry.head.size();
    return entry.head.has(flag_packed) ? end : ring_.region().whole_units(end);
  }

  bool read(uint32_t offset, void* out, uint32_t size) const {
    return ring_.region().read(sector() + offset, out, static_cast<size_t>(size));
  }

  const Ring& ring_;
  const detail::SectorHeader& header_;
  uint32_t offset_ = 0;
  uint32_t index_ = 0;
  uint32_t end_ = 0;
  uint32_t cursor_ = 0;
  uint32_t crc_ = 0;
};

}  // namespace format1
}  // namespace detail
}  // namespace larder
