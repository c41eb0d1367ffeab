// The header that opens every sector, stored twice. All integers are little-endian.
//
//    0  "LRDR"          4  version (16 bits)    6  program unit (16 bits)
//    8  sector size    12  sector count        16  label
//   20  stream (64 bits)                       28  stamp (64 bits)        36  kind
//   40  ordinal        44  first seq           48  delivered              52  torn       56  CRC-32 of bytes 0 to 55
//
// Every later version keeps the magic, the version and the CRC where they are, so that this one knows to keep off.
#pragma once

#include "../detail/crc32.hpp"
#include "../status.hpp"
#include "words.hpp"

namespace larder {
namespace detail {

constexpr uint32_t header_size = 60;
constexpr uint32_t header_magic = 0x5244524C;
constexpr uint32_t format_version = 1;

// The CRC-32 of any bytes that are followed by their own CRC-32.
constexpr uint32_t crc_residue = 0x2144DF1C;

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

  // Call once, on the bytes as they were read. Returns ok, foreign or newer_format.
  Status::Code decode() {
    const bool is_sound = crc32(0, this, header_size) == crc_residue;
    convert_words(this, header_size);
    if (!is_sound || layout.magic != header_magic) return Status::foreign;
    if ((layout.version_and_unit & 0xFFFF) != format_version) return Status::newer_format;
    return header.delivered < header.first_seq ? Status::ok : Status::foreign;
  }
};

static_assert(sizeof(StoredHeader) == header_size, "the header's words are not packed");

}  // namespace detail
}  // namespace larder
