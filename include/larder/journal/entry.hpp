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

struct EntryHead {
  uint32_t body_size;  // the numbers and the payload
  Form form;
  bool is_drained;
  bool has_more;

  bool is_reading() const { return form < Form::mark; }
  uint32_t own_size() const { return body_size < long_size_follows ? short_head_size : long_head_size; }
  uint32_t entry_size() const { return own_size() + body_size + crc_size; }

  // `bytes` has room for a long head.
  void encode(uint8_t* bytes, uint32_t index, uint32_t seed) const {
    bytes[0] = static_cast<uint8_t>(smaller(body_size, uint32_t{long_size_follows}) | (has_more ? 0x80U : 0U));
    bytes[1] = static_cast<uint8_t>(static_cast<uint32_t>(form) | (is_drained ? 8U : 0U) | index << 4);
    bytes[2] = 0;
    bytes[3] = static_cast<uint8_t>(body_size);
    bytes[4] = static_cast<uint8_t>(body_size >> 8);
    bytes[2] =
        static_cast<uint8_t>((crc32(seed, bytes, static_cast<size_t>(own_size())) & 0x7F) | (has_more ? 0U : 0x80U));
  }

  // From the first three bytes.
  static bool is_long(const uint8_t* bytes) {
    return (bytes[0] & 0x7FU) == long_size_follows && (bytes[0] ^ bytes[2]) >= 0x80;
  }

  // False if the check fails.
  bool decode(const uint8_t* bytes, uint32_t seed) {
    has_more = bytes[0] >= 0x80;
    if (has_more == (bytes[2] >= 0x80)) return false;
    body_size = is_long(bytes) ? bytes[3] | uint32_t{bytes[4]} << 8 : bytes[0] & 0x7FU;
    form = static_cast<Form>(bytes[1] & 7);
    is_drained = (bytes[1] & 8) != 0;
    uint8_t expected[long_head_size];
    encode(expected, uint32_t{bytes[1]} >> 4, seed);
    return memcmp(expected, bytes, static_cast<size_t>(own_size())) == 0;
  }

 private:
  static constexpr uint32_t long_size_follows = 127;
};

// The place of an entry in its stream. Stale entries from an earlier use of the sector, and entries quoted inside a
// payload, fail under this seed.
inline uint32_t entry_seed(const SectorHeader& header, uint32_t offset) {
  return header.stream.low + header.ordinal * header.sector_size + offset;
}

// The CRC carries the whole index, which costs no room. Scrambled, so that a few wrong bits give no other likely index.
constexpr uint32_t scramble_index(uint32_t index) { return index * uint32_t{0x9E3779B1}; }
constexpr uint32_t unscramble_index(uint32_t word) { return word * uint32_t{0x0E8B2F51}; }

inline uint64_t expected_stamp(const SectorHeader& header, uint32_t index) {
  return header.stamp.value() + uint64_t{header.period_ms()} * index;
}

// A kind below 256 and a shape, as one number.
constexpr uint32_t kind_and_shape(uint32_t kind, uint16_t shape) { return kind << 14 | shape; }
constexpr uint32_t kind_in(uint64_t number) { return static_cast<uint32_t>(number >> 14); }
constexpr uint16_t shape_in(uint64_t number) { return static_cast<uint16_t>(number & 0x3FFF); }

// An entry's numbers, as varints.
class Numbers {
 public:
  const char* bytes() const { return bytes_; }
  uint32_t size() const { return size_; }

  Numbers& add(uint64_t number) {
    ByteSink sink(bytes_, sizeof bytes_);
    sink.rewind(size_);
    put_varint(sink, number);
    size_ = static_cast<uint8_t>(sink.size());
    return *this;
  }

 private:
  char bytes_[max_numbers_size] = {};
  uint8_t size_ = 0;
};

}  // namespace detail
}  // namespace larder
