// Finds the name that a journal's label is the checksum of.
#pragma once

#include "chain.hpp"
#include "entry_reader.hpp"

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
  Sector sector;
  for (uint32_t place = 0; label_of(name) != chain.label; ++place) {
    if (place == chain.pool->sector_count()) return false;
    if (!chain.pool->read_sector(place, sector) || sector.label != chain.label) continue;
    EntryReader entries(*chain.pool, sector);
    bool is_found = false;
    while ((is_found = entries.next()) && entries.entry().form == Form::mark) {
    }
    if (!is_found || entries.entry().form != Form::name || !entries.open_payload() || entries.left() >= Size) continue;
    name[entries.left()] = 0;
    entries.copy_to(name);
  }
  return true;
}

}  // namespace detail
}  // namespace larder
