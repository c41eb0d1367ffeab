// Writes one or several entries in a single run of program units.
#pragma once

#include "unit_writer.hpp"

namespace larder {
namespace detail {

struct EntryGroup {
  const Reading* readings;
  size_t count;
  uint32_t flags;  // of the first
  uint32_t index;  // of the first

  EntryHead head(const SectorHeader& header, size_t i) const {
    const uint32_t packed = i + 1 < count ? flag_packed : 0;
    return EntryHead(header, readings[i], index + static_cast<uint32_t>(i), (i == 0 ? flags : 0) | packed);
  }

  uint32_t size(const SectorHeader& header) const {
    uint32_t total = 0;
    for (size_t i = 0; i < count; ++i) total += head(header, i).size();
    return total;
  }

  // `seed` is the entry_seed() of the place where `writer` has started.
  bool write(UnitWriter& writer, const SectorHeader& header, uint32_t seed) const {
    for (size_t i = 0; i < count; ++i) {
      const EntryHead its_head = head(header, i);
      const uint8_t check = its_head.check();
      EntryFields fields;
      fields.encode(header, its_head, readings[i]);
      writer.start_checksum(seed);
      writer.put_word(its_head.value());
      writer.put(&check, sizeof check);
      writer.put_words(&fields, its_head.fields_size());
      writer.put(readings[i].data, its_head.payload_size());
      writer.put_checksum();
      seed += its_head.size();
    }
    // A mark charges all of its padding. Blank padding could let whole entries of a torn group show through later.
    return writer.finish((flags & flag_mark) != 0 ? Padding::charged : Padding::blank);
  }
};

}  // namespace detail
}  // namespace larder
