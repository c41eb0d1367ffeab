// Writes one or several entries in a single run of program units, and checks them.
#pragma once

#include "sector_scanner.hpp"

namespace larder {
namespace detail {

struct EntryGroup {
  const Reading* readings;
  size_t count;
  uint32_t index;  // of the first
  uint32_t flags;  // of the first

  EntryHead head(const SectorHeader& header, size_t i) const {
    return EntryHead(header, readings[i], index + static_cast<uint32_t>(i),
                     (i == 0 ? flags : 0) | (i + 1 < count ? flag_packed : 0));
  }

  uint32_t size(const Ring& ring, const SectorHeader& header) const {
    uint32_t total = 0;
    for (size_t i = 0; i < count; ++i) total += head(header, i).size();
    return ring.whole_units(total);
  }
};

inline bool program_entries(const Ring& ring, const SectorHeader& header, uint32_t offset, const EntryGroup& group) {
  UnitWriter writer(ring, ring.start_of(header.ordinal) + offset);
  for (size_t i = 0; i < group.count; ++i) {
    const Reading& reading = group.readings[i];
    const EntryHead head = group.head(header, i);
    uint8_t bytes[max_front_size];
    encode_front(header, reading, head, bytes);
    const uint32_t crc = crc32(entry_seed(header, offset), bytes, static_cast<size_t>(head.front_size()));
    writer.put(bytes, head.front_size());
    writer.put(reading.data, head.payload_size());
    store32(bytes, crc32(crc, reading.data, reading.size));
    writer.put(bytes, crc_size);
    offset += head.size();
  }
  return writer.finish();
}

// Nothing is mended here: a new entry must be whole, and so must the header without which it cannot be read.
inline bool verify_entries(const Ring& ring, uint32_t ordinal, uint32_t offset, size_t count) {
  SectorHeader header;
  if (!ring.read_header(ordinal, header)) return false;
  const SectorScanner scanner(ring, header);
  Entry entry;
  for (entry.offset = offset; count > 0; --count, entry.offset += entry.head.size()) {
    if (scanner.read_head(entry) != 0 || !scanner.check(entry, nullptr, 0)) return false;
  }
  return true;
}

}  // namespace detail
}  // namespace larder
