// A sector of format 1 stays where it is until its readings are delivered, and is then reused like any other. Each of
// its parts starts on a program unit:
//
//   | header | header again | entries ... blank ... | footer |
//
// Firmware that has never had format 1 can define LARDER_NO_FORMAT_1. Nothing in this folder is then linked, and a
// region that holds such a sector is refused.
#pragma once

#include "../sector_header.hpp"

namespace larder {
namespace detail {
namespace format1 {

#ifdef LARDER_NO_FORMAT_1
constexpr bool is_read = false;
#else
constexpr bool is_read = true;
#endif

constexpr uint32_t header_size = common_header_size;
constexpr uint32_t footer_size = 4;

inline bool wrote(const Sector& sector) { return is_read && sector.version == 1; }

// The header, which has no more than the common part.
struct StoredHeader {
  uint32_t magic;
  uint32_t version_and_unit;
  uint32_t sector_size;
  uint32_t sector_count;  // of the journal's ring
  uint32_t label;
  WordPair stream;
  WordPair stamp;
  uint32_t kind;
  uint32_t ordinal;
  uint32_t first_seq;
  uint32_t delivered;
  uint32_t torn;
};

// After decode_common(): puts it in today's terms. Returns ok or foreign.
[[gnu::noinline]] inline Status::Code convert(SectorHeader& header) {
  StoredHeader stored;
  memcpy(&stored, &header, sizeof stored);
  header.sector_size = stored.sector_size;
  header.sector_count = stored.sector_count;
  header.label = stored.label;
  header.stream = stored.stream;
  header.stamp = stored.stamp;
  header.kind = stored.kind;
  header.ordinal = stored.ordinal;
  header.first_seq = stored.first_seq;
  header.delivered = stored.delivered;
  header.torn = stored.torn;
  header.previous = no_place;
  header.turn = header.attempt = header.period_and_drop = header.dropped = header.device = header.base = 0;
  return stored.delivered < stored.first_seq && stored.sector_count != 0 ? Status::ok : Status::foreign;
}

}  // namespace format1
}  // namespace detail
}  // namespace larder
