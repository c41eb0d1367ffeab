// Writes one or several entries in a single run of program units.
#pragma once

#include "ring.hpp"

namespace larder {
namespace detail {

struct EntryGroup {
  const Reading* readings;
  size_t count;
  uint32_t first_seq;
  uint32_t flags;  // of the first

  EntryHead head(const SectorHeader& header, size_t i) const {
    const uint32_t packed = i + 1 < count ? flag_packed : 0;
    return EntryHead(header, readings[i], first_seq - header.first_seq + static_cast<uint32_t>(i),
                     (i == 0 ? flags : 0) | packed);
  }

  uint32_t size(const SectorHeader& header) const {
    uint32_t total = 0;
    for (size_t i = 0; i < count; ++i) total += head(header, i).size();
    return total;
  }

  // `offset` is in the sector of `header`.
  bool write(const Ring& ring, const SectorHeader& header, uint32_t offset) const {
    UnitWriter writer(ring, ring.start_of(header.ordinal) + offset);
    for (size_t i = 0; i < count; ++i) {
      const EntryHead its_head = head(header, i);
      const uint32_t head_word = its_head.value();
      const uint8_t check = its_head.check();
      EntryFields fields;
      fields.encode(header, its_head, readings[i]);
      writer.start_checksum(entry_seed(header, ring.sector_size(), offset));
      writer.put_words(&head_word, sizeof head_word);
      writer.put(&check, sizeof check);
      writer.put_words(&fields, its_head.fields_size());
      writer.put(readings[i].data, its_head.payload_size());
      writer.put_checksum();
      offset += its_head.size();
    }
    // A mark charges all of its padding. Blank padding could let whole entries of a torn group show through later.
    return writer.finish(static_cast<uint8_t>((flags & flag_mark) != 0 ? ~ring.erased_value() : ring.erased_value()));
  }
};

}  // namespace detail
}  // namespace larder
