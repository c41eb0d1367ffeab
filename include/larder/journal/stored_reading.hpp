// Finds one reading in a sector, and makes of it what was appended.
#pragma once

#include "../reading/unpack.hpp"
#include "sector_scanner.hpp"

namespace larder {
namespace detail {

struct Found {
  uint32_t index;      // of the wanted reading, or else of whatever comes next; the highest there is if nothing does
  bool is_sound;       // false if its entry is there, but neither copy of its base
  bool is_after_tear;  // what comes next is the mark that followed a torn write
};

// Both entries are checked as they are read.
[[gnu::noinline]] inline bool unpack_with(const Sectors& sectors, const SectorHeader& header, const Entry& entry,
                                          uint32_t base_offset, Reading& reading, JsonWriter json) {
  EntryBytes base(sectors, header);
  EntryBytes packed(sectors, header);
  if (!base.open(base_offset) || base.head().form != Form::base || base.number() != entry.second) return false;
  reading.kind = kind_in(base.number());
  Entry again;
  if (!packed.open(entry.at.offset)) return false;
  read_numbers(packed, again);
  uint32_t base_index = 0;
  const bool is_whole = unpack(base, packed, json);
  reading.size = json.size();
  reading.data = json.fits() ? json.data() : nullptr;
  return is_whole && base.finish(0, entry.at.index, base_index) && packed.finish_as(entry.at.index);
}

// The second copy of a base is the next sound entry after the first.
inline bool unpack_reading(const Sectors& sectors, const SectorHeader& header, const Entry& entry, Reading& reading,
                           const JsonWriter& json) {
  const uint32_t first_copy = sectors.entries_begin() + entry.second;
  if (unpack_with(sectors, header, entry, first_copy, reading, json)) return true;
  for (uint32_t offset = first_copy + sectors.unit();
       offset < smaller(entry.at.offset, first_copy + max_payload_size + 512); offset += sectors.unit()) {
    if (unpack_with(sectors, header, entry, offset, reading, json)) return true;
  }
  return false;
}

// The payload is checked as it is copied, so what the caller gets is what passed.
[[gnu::noinline]] inline bool copy_reading(const Sectors& sectors, const SectorHeader& header, const Entry& entry,
                                           Reading& reading, void* buffer, size_t capacity) {
  EntryBytes bytes(sectors, header);
  Entry again;
  if (!bytes.open(entry.at.offset)) return false;
  read_numbers(bytes, again);
  const Form form = entry.head.form;
  reading.kind = form == Form::with_kind    ? entry.second
                 : form == Form::with_shape ? kind_in(entry.second)
                                            : header.kind;
  reading.size = static_cast<size_t>(bytes.left());
  reading.data = reading.size <= capacity && form < Form::packed_first ? buffer : nullptr;
  if (reading.data != nullptr) bytes.copy_to(buffer);
  return reading.data == nullptr || bytes.finish_as(entry.at.index);
}

// Looks from `at` on, and leaves that on the last sound entry that is not past the one wanted.
[[gnu::noinline]] inline Found find_reading(const Sectors& sectors, const SectorHeader& header, uint32_t wanted,
                                            Position& at, Reading& reading, void* buffer, size_t capacity) {
  constexpr uint32_t nothing = 0xFFFFFFFF;
  if (format1::wrote(header)) {
    return Found{format1::find_reading(sectors, header, wanted, at, reading, buffer, capacity) ? at.index : nothing,
                 true, false};
  }
  SectorScanner scanner(sectors, header, at);
  Entry entry;
  do {
    if (!scanner.next(entry)) return Found{nothing, false, false};
    if (entry.at.index > wanted)
      return Found{entry.at.index, false, entry.head.form == Form::mark && entry.second != 0};
    at = entry.at;
  } while (entry.at.index < wanted || !entry.head.is_reading());
  reading.stamp = stamp_of(header, entry);
  const bool unpacks = entry.head.form >= Form::packed_first && buffer != nullptr;
  return Found{wanted,
               unpacks
                   ? unpack_reading(sectors, header, entry, reading, JsonWriter(static_cast<char*>(buffer), capacity))
                   : copy_reading(sectors, header, entry, reading, buffer, capacity),
               false};
}

}  // namespace detail
}  // namespace larder
