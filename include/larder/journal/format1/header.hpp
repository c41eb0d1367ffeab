// The header that opens every sector of format 1, stored twice. All integers are little-endian.
//
//    0  "LRDR"          4  version (16 bits)    6  program unit (16 bits)
//    8  sector size    12  sector count        16  label
//   20  stream (64 bits)                       28  stamp (64 bits)        36  kind
//   40  ordinal        44  first seq           48  delivered              52  torn       56  CRC-32 of bytes 0 to 55
#pragma once

#include "../sector_header.hpp"

namespace larder {
namespace detail {
namespace format1 {

constexpr uint32_t header_size = 60;

// What is the same in every sector of a journal, and must match the region it is opened on.
struct Layout {
  uint32_t magic;
  uint32_t version_and_unit;
  uint32_t sector_size;
  uint32_t sector_count;
  uint32_t label;  // says whose journal this is, so that two lanes cannot change places unnoticed
};

struct SectorHeader {
  WordPair stream;
  WordPair stamp;      // the highest stamp so far; entries store their distance from it
  uint32_t kind;       // the kind of every entry that names none
  uint32_t ordinal;    // counts sectors opened; the sector's place in the ring is ordinal % sector count
  uint32_t first_seq;  // also where the sector before ends, whatever that one holds
  uint32_t delivered;
  uint32_t torn;  // this many seqs before first_seq were spent on what a power cut left
};

struct StoredHeader {
  Layout layout;
  SectorHeader header;
  uint32_t crc;

  // Call once, on the bytes as they were read. Returns ok or foreign.
  Status::Code decode() {
    const bool is_sound = crc32(0, this, header_size) == crc_residue;
    convert_words(this, header_size);
    if (!is_sound || layout.magic != header_magic) return Status::foreign;
    if ((layout.version_and_unit & 0xFFFF) != 1) return Status::foreign;
    return header.delivered < header.first_seq ? Status::ok : Status::foreign;
  }
};

// The same in today's terms. It is read in its own way, and never written to.
inline detail::SectorHeader converted(const StoredHeader& stored) {
  detail::SectorHeader header = detail::SectorHeader();
  header.version_and_unit = stored.layout.version_and_unit;
  header.sector_size = stored.layout.sector_size;
  header.sector_count = stored.layout.sector_count;
  header.label = stored.layout.label;
  header.stream = stored.header.stream;
  header.stamp = stored.header.stamp;
  header.kind = stored.header.kind;
  header.ordinal = stored.header.ordinal;
  header.first_seq = stored.header.first_seq;
  header.delivered = stored.header.delivered;
  header.torn = stored.header.torn;
  header.previous = no_place;
  return header;
}

static_assert(sizeof(StoredHeader) == header_size, "the header's words are not packed");

}  // namespace format1
}  // namespace detail
}  // namespace larder
