// Finds the name that a journal's label is the checksum of.
#pragma once

#include "chain.hpp"

namespace larder {
namespace detail {

inline uint32_t label_of(const char* name) { return crc32(0, name, strlen(name)); }

// Never 0, which stands for no device.
inline uint32_t device_label(const char* id) { return label_of(id) | 1; }

// The main lane's name is taken as known. Any other lane's comes before the readings in each of its sectors, but format
// 1 kept none. False if it is not found.
template <size_t Size>
bool read_name(const Chain& chain, char (&name)[Size]) {
  memcpy(name, "main", sizeof "main");
  SectorHeader header;
  for (uint32_t place = 0; label_of(name) != chain.label; ++place) {
    if (place == chain.sectors.sector_count()) return false;
    if (chain.sectors.read_header(place, header) != Status::ok || header.label != chain.label) continue;
    if (format1::wrote(header)) continue;
    Entry entry = Entry();
    for (SectorScanner scanner(chain.sectors, header); scanner.next(entry) && entry.head.form == Form::mark;) {
    }
    EntryBytes bytes(chain.sectors, header);
    if (!bytes.open(entry.at.offset) || bytes.head().form != Form::name || bytes.left() >= Size) continue;
    memset(name, 0, Size);
    bytes.copy_to(name);
  }
  return true;
}

}  // namespace detail
}  // namespace larder
