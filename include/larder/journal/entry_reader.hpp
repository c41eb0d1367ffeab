// Reads the entries of one sector, of either format, and steps over whatever lies between them.
#pragma once

#include "format1/entry.hpp"

namespace larder {
namespace detail {

// As a ByteSource it gives the payload of the entry that is open.
class EntryReader final : public CheckedBytes {
 public:
  // Both references must outlive it. A position of all zeros is the sector's start.
  [[gnu::noinline]] EntryReader(const Sectors& sectors, const Sector& sector, Position from = Position())
      : CheckedBytes(sectors), sector_(sector), next_{larger(from.offset, sectors.entries_begin(sector)), from.index} {}

  using CheckedBytes::read_in_steps_of;

  // These four are of the entry that was opened last. Until it is checked, a head of format 2 gives only the low four
  // bits of the index.
  const Entry& entry() const { return entry_; }
  Position position() const { return at_; }
  uint32_t offset_after() const { return entry_.has_more ? end_ : sectors().whole_units(end_); }
  uint64_t stamp() const { return expected_stamp(sector_, at_.index) + unzigzag(entry_.first); }

  // Where an entry after the last that next() or skim() found would start.
  Position next_position() const { return next_; }

  // False unless a sound head is at this offset in the sector. It proves nothing of the rest.
  [[gnu::noinline]] bool open(uint32_t offset) {
    // The two bytes after a short head may lie in a unit that was torn, and cannot be read.
    return read_head(offset, short_head_size) &&
           (!(is_format_1() || is_long_head(head_)) || read_head(offset, long_head_size)) && open_body();
  }

  // The same, after trying each byte of the head as a damaged one, for the CRC to decide.
  [[gnu::noinline]] bool open_mended(uint32_t offset, uint32_t index) {
    if (!read_head(offset, long_head_size)) return false;
    for (uint8_t& byte : head_) {
      // After 256 steps it is as it was.
      for (int step = 0; step < 256; ++step, ++byte) {
        if (open_body() && is_sound(index, index)) return true;
      }
    }
    return false;
  }

  // Call before reading the payload of an entry that next() or skim() found, and to read it again.
  bool open_payload() {
    const uint32_t index = at_.index;
    const bool is_open = is_untouched_ || open_body();
    is_untouched_ = false;
    at_.index = index;
    return is_open;
  }

  // Reads the rest. True if the entry is sound, with an index from `least` to `most`.
  [[gnu::noinline]] bool is_sound(uint32_t least, uint32_t most) {
    is_untouched_ = false;
    uint32_t difference = 0;
    if (!finish(difference)) return false;
    const uint32_t index = is_format_1() ? at_.index : unscramble_index(difference);
    if (is_format_1() ? difference != 0 : ((index ^ at_.index) & 15) != 0) return false;
    at_.index = index;
    return index >= least && index <= most;
  }

  // Finds the next entry that is sound.
  [[gnu::noinline]] bool next() {
    for (uint32_t offset = next_.offset; is_within_used(offset); ++offset) {
      const uint32_t most = is_format_1() ? ~uint32_t{0} : next_.index + most_spent_before(offset);
      const bool is_found = open(offset) ? is_sound(next_.index, most)
                                         : is_format_1() && offset == next_.offset && open_mended(offset, next_.index);
      if (is_found) return step_past();
    }
    return false;
  }

  // Opens the next entry by its head alone, which is quicker. It stops at anything unexpected.
  bool skim() {
    if (!(open(next_.offset) || (is_guard(next_.offset) && open(next_.offset + guard_size(sectors().unit())))))
      return false;
    if (is_format_1() || at_.index != (next_.index & 15)) return false;
    at_.index = next_.index;
    return step_past();
  }

  bool is_guard(uint32_t offset) const {
    return offset + guard_size(sectors().unit()) <= sectors().entries_end() &&
           sectors().is_charged(sectors().start_of(sector_.place) + offset, short_head_size);
  }

  // The offset after which no entry's unit is programmed.
  uint32_t used_end() {
    if (used_end_ == 0) used_end_ = sectors().used_end(sector_);
    return used_end_;
  }

 private:
  bool is_format_1() const { return format1::wrote(sector_); }

  bool read_head(uint32_t offset, size_t size) {
    at_.offset = offset;
    const uint32_t end = sectors().entries_end(sector_);
    return offset < end && end - offset >= short_head_size + crc_size &&
           sectors().read(sectors().start_of(sector_.place) + offset, head_, size);
  }

  // Takes the head that has been read, and reads the numbers.
  [[gnu::noinline]] bool open_body() {
    const uint32_t seed = sector_.seed + at_.offset;
    const format1::EntryHead old_head = {load32(head_)};
    uint32_t body_size = old_head.body_size();
    if (is_format_1() ? old_head.check() != head_[4] : !decode_head(seed, body_size)) return false;
    const uint32_t head_size = is_format_1() ? format1::head_size : head_size_for(body_size);
    end_ = at_.offset + head_size + body_size + crc_size;
    if (end_ > sectors().entries_end(sector_)) return false;
    start(sectors().start_of(sector_.place) + at_.offset + head_size, body_size,
          crc32(seed, head_, static_cast<size_t>(head_size)));
    at_.index = is_format_1() ? old_head.index() : uint32_t{head_[1]} >> 4;
    is_format_1() ? format1::read_numbers(old_head, *this, sector_, entry_) : read_numbers();
    return is_untouched_ = true;
  }

  // A head is sound if what it says would be written in the same way.
  bool decode_head(uint32_t seed, uint32_t& body_size) {
    if ((head_[0] ^ head_[2]) < 0x80) return false;
    entry_.has_more = head_[0] >= 0x80;
    entry_.form = static_cast<Form>(head_[1] & 7);
    entry_.is_drained = (head_[1] & 8) != 0;
    body_size = is_long_head(head_) ? head_[3] | uint32_t{head_[4]} << 8 : head_[0] & 0x7FU;
    uint8_t expected[long_head_size];
    encode_head(expected, entry_, body_size, uint32_t{head_[1]} >> 4, seed);
    return expected[0] == head_[0] && expected[2] == head_[2];
  }

  void read_numbers() {
    entry_.first = entry_.form == Form::name ? 0 : read_varint(*this);
    entry_.second = entry_.may_have_second() ? static_cast<uint32_t>(read_varint(*this)) : 0;
  }

  // A mount spends a seq on remains as small as a byte, and the gap that it leaves is no smaller. The entries just
  // before that gap may have been among those remains, and read well only now.
  uint32_t most_spent_before(uint32_t offset) const {
    const uint32_t remains = smaller(next_.offset, max_payload_size + 2 * max_program_size);
    return offset == next_.offset ? 0 : (offset - next_.offset) / 2 + remains / min_reading_size;
  }

  // Most entries are where they are expected, so the end is looked for only when one is not.
  bool is_within_used(uint32_t offset) {
    return offset <= next_.offset + guard_size(sectors().unit()) || offset < used_end();
  }

  bool step_past() {
    next_ = Position{offset_after(), at_.index + (entry_.is_reading() ? 1 : 0)};
    return true;
  }

  const Sector& sector_;
  Position next_;
  Position at_ = Position();
  uint32_t end_ = 0;  // of the open entry
  uint32_t used_end_ = 0;
  Entry entry_ = Entry();
  uint8_t head_[long_head_size] = {};
  bool is_untouched_ = false;  // none of the payload has been taken
};

}  // namespace detail
}  // namespace larder
