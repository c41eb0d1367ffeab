// The header that opens every sector, stored twice. All integers are little-endian.
//
//    0  "LRDR"          4  version          5  log2 of the program unit     6  torn (16 bits)
//    8  sector size    12  sector count    16  label       20  ordinal     24  stream (64 bits)
//   32  first seq      36  delivered       40  stamp (64 bits)             48  kind     52  CRC-32 of bytes 0 to 51
//
// Every later version keeps the magic, the version and the CRC where they are, so that this one knows to keep off.
#pragma once

#include "../detail/bytes.hpp"
#include "../detail/crc32.hpp"
#include "../status.hpp"

namespace larder {
namespace detail {

constexpr uint32_t header_size = 56;
constexpr uint32_t header_magic = 0x5244524C;
constexpr uint8_t format_version = 1;

// What is the same in every sector of a journal, and must match the region it is opened on.
struct Layout {
  uint32_t unit;
  uint32_t sector_size;
  uint32_t sector_count;
  uint32_t label;  // says whose journal this is, so that two lanes cannot change places unnoticed
};

struct SectorHeader {
  uint64_t stream;
  uint64_t stamp;      // the highest stamp so far; entries store their distance from it
  uint32_t kind;       // the kind of every entry that names none
  uint32_t ordinal;    // counts sectors opened; the sector's place in the ring is ordinal % sector count
  uint32_t first_seq;  // also where the sector before ends, whatever that one holds
  uint32_t delivered;
  uint32_t torn;  // this many seqs before first_seq were spent on what a power cut left
};

inline void encode_header(const Layout& layout, const SectorHeader& header, uint8_t* bytes) {
  uint32_t unit_log2 = 0;
  while ((layout.unit >> unit_log2) > 1) ++unit_log2;
  store32(bytes, header_magic);
  store32(bytes + 4, format_version | unit_log2 << 8 | smaller<uint32_t>(header.torn, 0xFFFF) << 16);
  store32(bytes + 8, layout.sector_size);
  store32(bytes + 12, layout.sector_count);
  store32(bytes + 16, layout.label);
  store32(bytes + 20, header.ordinal);
  store64(bytes + 24, header.stream);
  store32(bytes + 32, header.first_seq);
  store32(bytes + 36, header.delivered);
  store64(bytes + 40, header.stamp);
  store32(bytes + 48, header.kind);
  store32(bytes + 52, crc32(0, bytes, 52));
}

// Returns ok, foreign or newer_format.
inline Status decode_header(const uint8_t* bytes, Layout& layout, SectorHeader& header) {
  if (load32(bytes) != header_magic || load32(bytes + 52) != crc32(0, bytes, 52)) return Status::foreign;
  if (bytes[4] != format_version) return Status::newer_format;
  layout = Layout{uint32_t{1} << (bytes[5] & 15), load32(bytes + 8), load32(bytes + 12), load32(bytes + 16)};
  header.torn = load32(bytes + 4) >> 16;
  header.ordinal = load32(bytes + 20);
  header.stream = load64(bytes + 24);
  header.first_seq = load32(bytes + 32);
  header.delivered = load32(bytes + 36);
  header.stamp = load64(bytes + 40);
  header.kind = load32(bytes + 48);
  return header.delivered < header.first_seq ? Status::ok : Status::foreign;
}

}  // namespace detail
}  // namespace larder
