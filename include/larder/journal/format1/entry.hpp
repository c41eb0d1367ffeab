// An entry of format 1: one reading, or a mark that records deliveries. All integers are little-endian.
//
//   | word (4) | check (1) | stamp (4, 8 or none) | kind (4 or none) | payload | CRC-32 (4) |
//   '------- head --------'
//
//   word    bits 0-4 flags, 5-17 payload size, 18-31 index: the number of seqs spent in this sector before the entry
//   check   the XOR of the word's bytes and 0xA5: no head is blank, and one bad byte in it can be mended
//   stamp   signed distance from the sector header's stamp, or the whole stamp; a mark has none
//   CRC     of all before it, seeded as in format 2
#pragma once

#include "../checked_bytes.hpp"
#include "../entry.hpp"

namespace larder {
namespace detail {
namespace format1 {

constexpr uint32_t head_size = 5;
constexpr uint32_t min_reading_size = head_size + 4 + crc_size;

constexpr uint32_t flag_mark = 1;         // no reading; a 4-byte payload, if any, is the last delivered seq
constexpr uint32_t flag_whole_stamp = 2;  // the stamp has 8 bytes
constexpr uint32_t flag_kind = 4;         // the kind is not the header's, and is stored
constexpr uint32_t flag_drained = 8;      // every seq before this entry is delivered
constexpr uint32_t flag_more = 16;        // the next entry follows at once, not at the next program unit

struct EntryHead {
  uint32_t word;

  bool has(uint32_t flag) const { return (word & flag) != 0; }
  uint32_t index() const { return word >> 18; }
  uint8_t check() const { return static_cast<uint8_t>(word ^ word >> 8 ^ word >> 16 ^ word >> 24 ^ 0xA5); }

  // Of all between the head and the CRC.
  uint32_t body_size() const {
    const uint32_t stamp_size = has(flag_mark) ? 0 : has(flag_whole_stamp) ? 8 : 4;
    return stamp_size + (word & flag_kind) + (word >> 5 & max_payload_size);
  }
};

inline uint32_t read_word(ByteSource& bytes) {
  uint32_t word = 0;
  for (int i = 0; i < 4; ++i) word = word >> 8 | static_cast<uint32_t>(bytes.get()) << 24;
  return word;
}

// Reads the start of the body, and makes of it what format 2 would have stored.
inline void read_numbers(EntryHead head, CheckedBytes& body, const Sector& sector, Entry& entry) {
  entry.has_more = head.has(flag_more);
  entry.is_drained = head.has(flag_drained);
  entry.second = 0;
  if (head.has(flag_mark)) {
    const uint32_t seq_before = sector.first_seq - 1 + head.index();
    entry.form = Form::mark;
    entry.first = seq_before - (body.left() == 4 ? smaller(read_word(body), seq_before) : 0);
    return;
  }
  const uint32_t low = read_word(body);
  entry.form = Form::with_kind;
  entry.first = zigzag(head.has(flag_whole_stamp) ? WordPair{low, read_word(body)}.value() - sector.stamp.value()
                                                  : static_cast<uint64_t>(int64_t{static_cast<int32_t>(low)}));
  entry.second = head.has(flag_kind) ? read_word(body) : sector.kind;
}

}  // namespace format1
}  // namespace detail
}  // namespace larder
