// An entry: a reading, or a note that the journal keeps for itself.
//
//   | size, more | form, drained, index | check | long size (2, or none) | numbers | payload | CRC-32 (4) |
//   '------------------------- head -------------------------------------'
//
//   size      of the numbers and the payload, in 7 bits; 127 says that the long size follows
//   more      the next entry follows at once, as part of the same write, and not at the next program unit
//   drained   every seq before this entry is delivered
//   index     the low 4 bits of the number of seqs spent in this sector before the entry
//   check     7 bits of a CRC of the head, under the inverse of `more`. So a head is never blank or fully programmed
//   numbers   varints; which ones, the form says
//   CRC       of all before it, continued from a seed that ties the entry to its sector and place, XOR the scrambled
//   index
//
// An entry depends on its sector's header and perhaps on a base. Both are stored twice, so damage does not spread.
#pragma once

#include "../detail/varint.hpp"
#include "../reading/reading.hpp"
#include "sector_header.hpp"

namespace larder {
namespace detail {

constexpr uint32_t short_head_size = 3;
constexpr uint32_t long_head_size = 5;
constexpr uint32_t crc_size = 4;
constexpr uint32_t min_reading_size = short_head_size + 1 + crc_size;
constexpr uint32_t max_numbers_size = 15;
constexpr uint32_t max_front_size = long_head_size + max_numbers_size;
constexpr uint32_t max_payload_size = 0x1FFF;

inline uint32_t name_entry_size(const char* name) {
  return short_head_size + static_cast<uint32_t>(strlen(name)) + crc_size;
}

// What a mount programs fully before it writes: all that writes which read blank can have touched. That is a head. But
// a torn entry of one unit can vanish altogether, and with it a torn guard that a later mount put behind it.
constexpr uint32_t guard_size(uint32_t unit) {
  return unit >= min_reading_size ? 2 * unit : (short_head_size + unit - 1) / unit * unit;
}

// A reading's first number is how far its stamp is from the expected one.
enum class Form : uint8_t {
  plain,         // stamp; the payload as it was given, of the header's kind
  with_kind,     // stamp, kind
  with_shape,    // stamp, kind and shape in one: text that was not packed, since its shape had not been seen before
  packed_first,  // stamp; the payload is packed against the base at the very start of the sector
  packed,        // stamp, how far the base is from that start
  mark,          // how many seqs are pending, and the ticks of the tally if it follows a tear
  base,          // how far its first copy is from the start, kind and shape in one; the payload is a reading's text
  name,          // the payload is the journal's name
};

struct Entry {
  Form form;
  bool has_more;
  bool is_drained;
  uint32_t second;  // of its numbers; 0 if it has none
  uint64_t first;

  [[gnu::noinline]] bool is_reading() const { return form < Form::mark; }
  bool may_have_second() const { return form != Form::plain && form != Form::packed_first && form != Form::name; }

  void put_numbers(ByteSink& sink) const {
    if (form != Form::name) put_varint(sink, first);
    if (may_have_second() && (form != Form::mark || second != 0)) put_varint(sink, second);
  }
};

// Where in a sector an entry is, and how many seqs the sector had spent before it.
struct Position {
  uint32_t offset;
  uint32_t index;
};

constexpr uint32_t long_size_follows = 127;

// `body_size` is that of the numbers and the payload.
constexpr uint32_t head_size_for(uint32_t body_size) {
  return body_size < long_size_follows ? short_head_size : long_head_size;
}

// `head` has room for a long one.
[[gnu::noinline]] inline void encode_head(uint8_t* head, const Entry& entry, uint32_t body_size, uint32_t index,
                                          uint32_t seed) {
  const uint32_t more = entry.has_more ? 0x80 : 0;
  head[0] = static_cast<uint8_t>(smaller(body_size, long_size_follows) | more);
  head[1] = static_cast<uint8_t>(static_cast<uint32_t>(entry.form) | (entry.is_drained ? 8U : 0U) | index << 4);
  head[2] = 0;
  head[3] = static_cast<uint8_t>(body_size);
  head[4] = static_cast<uint8_t>(body_size >> 8);
  head[2] = static_cast<uint8_t>((crc32(seed, head, static_cast<size_t>(head_size_for(body_size))) | 0x80) ^ more);
}

// From the first three bytes.
inline bool is_long_head(const uint8_t* head) {
  return (head[0] & 0x7FU) == long_size_follows && (head[0] ^ head[2]) >= 0x80;
}

// The CRC carries the whole index, which costs no room. Scrambled, so that a few wrong bits give no other likely index.
constexpr uint32_t scramble_index(uint32_t index) { return index * uint32_t{0x9E3779B1}; }
constexpr uint32_t unscramble_index(uint32_t word) { return word * uint32_t{0x0E8B2F51}; }

inline uint64_t expected_stamp(const Sector& sector, uint32_t index) {
  return sector.stamp.value() + uint64_t{sector.period_ms} * index;
}

// A kind below 256 and a shape, as one number.
constexpr uint32_t kind_and_shape(uint32_t kind, uint16_t shape) { return kind << 14 | shape; }
constexpr uint32_t kind_in(uint64_t number) { return static_cast<uint32_t>(number >> 14); }
constexpr uint16_t shape_in(uint64_t number) { return static_cast<uint16_t>(number & 0x3FFF); }

}  // namespace detail
}  // namespace larder
