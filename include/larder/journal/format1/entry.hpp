// An entry of format 1: one reading, or a mark that records deliveries. All integers are little-endian.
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

#include "../../reading/reading.hpp"
#include "header.hpp"

namespace larder {
namespace detail {
namespace format1 {

constexpr uint32_t head_size = 5;
constexpr uint32_t crc_size = 4;
constexpr uint32_t min_reading_size = head_size + 4 + crc_size;
constexpr uint32_t max_payload_size = 0x1FFF;

constexpr uint32_t flag_mark = 1;         // no reading; a 4-byte payload, if any, is the delivered prefix
constexpr uint32_t flag_whole_stamp = 2;  // the stamp has 8 bytes
constexpr uint32_t flag_kind = 4;         // the kind is not the header's, and is stored
constexpr uint32_t flag_drained = 8;      // every seq before this entry is delivered
constexpr uint32_t flag_packed = 16;      // the next entry follows at once, not at the next program unit

class EntryHead {
 public:
  EntryHead() = default;
  explicit EntryHead(uint32_t value) : word_(value) {}

  uint32_t value() const { return word_; }
  bool has(uint32_t flag) const { return (word_ & flag) != 0; }
  uint32_t payload_size() const { return (word_ >> 5) & max_payload_size; }
  uint32_t index() const { return word_ >> 18; }
  uint32_t next_index() const { return index() + (has(flag_mark) ? 0 : 1); }

  uint8_t check() const { return static_cast<uint8_t>(word_ ^ word_ >> 8 ^ word_ >> 16 ^ word_ >> 24 ^ 0xA5); }
  uint32_t fields_size() const {
    return (has(flag_mark) ? 0 : has(flag_whole_stamp) ? 8U : 4U) + (has(flag_kind) ? 4 : 0);
  }
  uint32_t size() const { return head_size + fields_size() + payload_size() + crc_size; }

 private:
  uint32_t word_ = 0;
};

// The place of an entry in its stream. Stale entries from an earlier lap, and entries quoted inside a payload, fail
// under this seed.
inline uint32_t entry_seed(const detail::SectorHeader& header, uint32_t sector_size, uint32_t offset) {
  return header.stream.low + header.ordinal * sector_size + offset;
}

// The words between the head and the payload. An entry has the first fields_size() bytes of them.
struct EntryFields {
  uint32_t words[3];

  void decode(const detail::SectorHeader& header, EntryHead head, Reading& reading) const {
    const bool is_whole = head.has(flag_whole_stamp);
    const int64_t distance = static_cast<int32_t>(words[0]);
    reading.stamp =
        is_whole ? WordPair{words[0], words[1]}.value() : header.stamp.value() + static_cast<uint64_t>(distance);
    reading.kind = head.has(flag_kind) ? words[is_whole ? 2 : 1] : header.kind;
    reading.size = static_cast<size_t>(head.payload_size());
  }
};

}  // namespace format1
}  // namespace detail
}  // namespace larder
