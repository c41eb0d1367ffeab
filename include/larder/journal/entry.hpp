// An entry: one reading, or a mark that records deliveries. All integers are little-endian.
//
//   | word (4) | check (1) | stamp (4, 8 or none) | kind (4 or none) | payload | CRC-32 (4) |
//   '------- head --------'
//
//   word    bits 0-4 flags, 5-17 payload size, 18-31 index: the number of seqs spent in this sector before the entry
//   check   the XOR of the word's bytes and 0xA5: no head is blank, and one bad byte in it can be mended
//   stamp   signed distance from the sector header's stamp, or the whole stamp; a mark has none
//   CRC     of all before it, continued from a seed that ties the entry to its stream, sector and place
//
// An entry depends on its sector's header and on no other entry, so damage does not spread.
#pragma once

#include "sector_header.hpp"

namespace larder {

// A reading as the journal sees it. The journal gives no meaning to `stamp`, `kind` or the bytes.
struct Reading {
  uint64_t stamp;
  uint32_t kind;
  const void* data;
  size_t size;
};

namespace detail {

constexpr uint32_t head_size = 5;
constexpr uint32_t crc_size = 4;
constexpr uint32_t max_front_size = head_size + 8 + 4;
constexpr uint32_t min_reading_size = head_size + 4 + crc_size;
constexpr uint32_t max_payload_size = 0x1FFF;
constexpr uint32_t max_index = 0x3FFF;

constexpr uint32_t flag_mark = 1;         // no reading; a 4-byte payload, if any, is the delivered prefix
constexpr uint32_t flag_whole_stamp = 2;  // the stamp has 8 bytes
constexpr uint32_t flag_kind = 4;         // the kind is not the header's, and is stored
constexpr uint32_t flag_drained = 8;      // every seq before this entry is delivered
constexpr uint32_t flag_packed = 16;      // the next entry follows at once, not at the next program unit

class EntryHead {
 public:
  explicit EntryHead(uint32_t value = 0) : word_(value) {}

  // The head that `reading` gets in the sector of `header`.
  EntryHead(const SectorHeader& header, const Reading& reading, uint32_t index, uint32_t flags)
      : word_(flags | static_cast<uint32_t>(reading.size) << 5 | index << 18) {
    if (has(flag_mark)) return;
    if ((reading.stamp - header.stamp + 0x80000000U) >> 32 != 0) word_ |= flag_whole_stamp;
    if (reading.kind != header.kind) word_ |= flag_kind;
  }

  uint32_t value() const { return word_; }
  bool has(uint32_t flag) const { return (word_ & flag) != 0; }
  uint32_t payload_size() const { return (word_ >> 5) & max_payload_size; }
  uint32_t index() const { return word_ >> 18; }
  uint32_t next_index() const { return index() + (has(flag_mark) ? 0 : 1); }

  uint8_t check() const { return static_cast<uint8_t>(word_ ^ word_ >> 8 ^ word_ >> 16 ^ word_ >> 24 ^ 0xA5); }
  uint32_t kind_offset() const { return head_size + (has(flag_mark) ? 0 : has(flag_whole_stamp) ? 8 : 4); }
  uint32_t front_size() const { return kind_offset() + (has(flag_kind) ? 4 : 0); }
  uint32_t size() const { return front_size() + payload_size() + crc_size; }

 private:
  uint32_t word_;
};

// Stale entries from an earlier lap, and entries quoted inside a payload, fail under this seed.
inline uint32_t entry_seed(const SectorHeader& header, uint32_t offset) {
  uint8_t bytes[16];
  store64(bytes, header.stream);
  store32(bytes + 8, header.ordinal);
  store32(bytes + 12, offset);
  return crc32(0, bytes, sizeof bytes);
}

// Writes what comes before the payload; `front` holds max_front_size bytes.
inline void encode_front(const SectorHeader& header, const Reading& reading, EntryHead head, uint8_t* front) {
  store32(front, head.value());
  front[4] = head.check();
  store64(front + head_size, reading.stamp - (head.has(flag_whole_stamp) ? 0 : header.stamp));
  store32(front + head.kind_offset(), reading.kind);
}

inline void decode_front(const SectorHeader& header, EntryHead head, const uint8_t* front, Reading& reading) {
  const uint8_t* stamp = front + head_size;
  reading.stamp =
      head.has(flag_whole_stamp) ? load64(stamp) : header.stamp + (load32(stamp) ^ 0x80000000U) - 0x80000000U;
  reading.kind = head.has(flag_kind) ? load32(front + head.kind_offset()) : header.kind;
  reading.size = static_cast<size_t>(head.payload_size());
}

}  // namespace detail
}  // namespace larder
