// The header that opens every sector, stored twice. It is these words, in this order, little-endian.
//
// Every version keeps the magic, the version and the first CRC where they are, so that an older one knows to keep off.
#pragma once

#include "../detail/crc32.hpp"
#include "../status.hpp"
#include "words.hpp"

namespace larder {
namespace detail {

constexpr uint32_t header_magic = 0x5244524C;  // "LRDR"
constexpr uint32_t format_version = 2;
constexpr uint32_t header_size = 96;
constexpr uint32_t common_header_size = 60;  // up to the end of the first CRC
constexpr uint32_t period_bits = 28;
constexpr uint32_t max_period_ms = (uint32_t{1} << period_bits) - 1;
constexpr uint32_t no_place = 0xFFFFFFFF;

// The CRC-32 of any bytes that are followed by their own CRC-32.
constexpr uint32_t crc_residue = 0x2144DF1C;

// Puts in the last four of `size` bytes the CRC of the others.
inline void seal(void* bytes, uint32_t seed, size_t size) {
  store32(static_cast<uint8_t*>(bytes) + size - 4, crc32(seed, bytes, size - 4));
}

// Why a journal gave up readings that had no receipt.
enum class Drop : uint8_t { discarded, evicted, expired };

// As a loss is declared on the wire.
constexpr const char* reason_for(Drop drop) {
  return drop == Drop::discarded ? "discarded" : drop == Drop::evicted ? "evicted" : "expired";
}

// Seqs in a header count from the journal's birth. Its stream's seqs are `base` less.
struct SectorHeader {
  uint32_t magic;
  uint32_t version_and_unit;
  uint32_t label;    // says whose sector this is
  uint32_t ordinal;  // counts that journal's sectors
  uint32_t turn;     // rises with each sector that any journal takes: see pool.hpp
  uint32_t attempt;  // of two sectors with one ordinal, the higher attempt counts. The top bit is retired_bit
  WordPair stream;
  WordPair stamp;      // the highest so far. An entry is expected at this, and period_ms() later for each seq
  uint32_t first_seq;  // also where the sector before ends, whatever that one holds
  uint32_t delivered;
  uint32_t torn;  // this many seqs before first_seq were spent on what a power cut left
  uint32_t kind;  // of every entry that names none
  uint32_t common_crc;
  uint32_t sector_size;
  uint32_t sector_count;  // of the region
  uint32_t place;         // of this sector in the region
  uint32_t previous;      // the place of the journal's sector before this one
  uint32_t period_and_drop;
  uint32_t dropped;  // every reading up to this seq has been given up, the last of them for the reason drop()
  uint32_t device;   // a checksum of the id that the stream belongs to, or 0
  uint32_t base;
  uint32_t crc;

  // The journal has no lane any more and nothing pending, and this sector takes no reading.
  static constexpr uint32_t retired_bit = 0x80000000;

  uint32_t version() const { return version_and_unit & 0xFFFF; }
  uint32_t unit() const { return version_and_unit >> 16; }
  uint32_t period_ms() const { return period_and_drop & max_period_ms; }
  Drop drop() const { return static_cast<Drop>(period_and_drop >> period_bits); }
  bool is_retired() const { return (attempt & retired_bit) != 0; }
  uint64_t rank() const { return uint64_t{ordinal} << 32 | (attempt & ~retired_bit); }

  // Call once, when the common part has been read. Returns ok, foreign, newer_format, or other_layout for format 1.
  Status::Code decode_common() {
    const bool is_larders = crc32(0, this, common_header_size) == crc_residue;
    convert_words(this, common_header_size);
    if (!is_larders || magic != header_magic) return Status::foreign;
    return version() == format_version ? Status::ok : version() == 1 ? Status::other_layout : Status::newer_format;
  }

  // After that, when the rest has been read. Returns ok or foreign.
  Status::Code decode_rest() {
    const bool is_whole = crc32(crc_residue, rest(), header_size - common_header_size) == crc_residue;
    convert_words(rest(), header_size - common_header_size);
    return is_whole && delivered < first_seq && dropped < first_seq && base <= delivered ? Status::ok : Status::foreign;
  }

  // Makes it the bytes to write.
  void encode() {
    convert_words(this, header_size);
    seal(this, 0, common_header_size);
    seal(this, 0, header_size);
  }

  void* rest() { return reinterpret_cast<uint8_t*>(this) + common_header_size; }
};

// What is kept of a header in order to read its sector's entries, and to find its neighbours.
struct Sector {
  uint8_t version;
  bool is_retired;
  bool starts_drained;  // every seq before it had been delivered
  uint32_t place;
  uint32_t label;
  uint32_t ordinal;
  uint32_t attempt;
  uint32_t first_seq;
  uint32_t torn;
  uint32_t previous;
  uint32_t kind;
  uint32_t period_ms;
  uint32_t seed;  // of its entries' checksums, so that those of an earlier use of the sector fail
  WordPair stamp;

  uint64_t rank() const { return uint64_t{ordinal} << 32 | attempt; }

  [[gnu::noinline]] void take(const SectorHeader& header) {
    version = static_cast<uint8_t>(header.version());
    is_retired = header.is_retired();
    starts_drained = header.delivered + 1 == header.first_seq;
    place = header.place;
    label = header.label;
    ordinal = header.ordinal;
    attempt = header.attempt & ~SectorHeader::retired_bit;
    first_seq = header.first_seq;
    torn = header.torn;
    previous = header.previous;
    kind = header.kind;
    period_ms = header.period_ms();
    seed = header.stream.low + header.ordinal * header.sector_size;
    stamp = header.stamp;
  }
};

static_assert(sizeof(SectorHeader) == header_size, "the header's words are not packed");

}  // namespace detail
}  // namespace larder
