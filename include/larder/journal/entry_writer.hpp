// Writes entries at the end of a journal's newest sector, and makes that safe after a mount.
//
// A write that power fails in may read as anything from blank to whole, and differently at each mount. So an entry
// never goes where such a write may have been. Three rules make that knowable:
//
// - An entry's head is programmed by itself. A write that reads blank has therefore touched only the head's units.
// - After a mount that finds a clean end, those units are programmed fully, as a guard, and the entry goes behind them.
// - After a mount that finds anything else, a tick in the tally comes first. A tick that is whole shows at every later
//   mount, so each knows how many runs may have written beyond what it sees, and skips a program's length for each.
#pragma once

#include "chain.hpp"

namespace larder {
namespace detail {

class EntryWriter {
 public:
  // `header` and `tail` are those of the sector to write in.
  EntryWriter(const Sectors& sectors, const SectorHeader& header, Tail& tail, UnitWriter& units, uint32_t delivered)
      : sectors_(sectors), header_(header), tail_(tail), units_(units), delivered_(delivered) {}

  const Sectors& sectors() const { return sectors_; }
  const SectorHeader& header() const { return header_; }
  UnitWriter& units() { return units_; }
  Position position() const { return Position{offset_ != 0 ? offset_ : tail_.offset, index()}; }
  uint32_t written_end() const { return tail_.offset; }

  // The bytes that entries can have, once the sector has been resumed.
  static uint32_t room(const Sectors& sectors, const Tail& tail) {
    const uint32_t from =
        resume_offset(sectors, tail) + (tail.resume == Resume::after_tear ? sectors.whole_units(max_mark_size) : 0);
    return tail.resume == Resume::never ? 0 : sectors.entries_end() - smaller(from, sectors.entries_end());
  }

  uint32_t room() const { return room(sectors_, tail_); }

  // False if that fails, which closes the sector, as any failed write does.
  [[gnu::noinline]] bool resume() {
    const Resume how = tail_.resume;
    if (how == Resume::at_once || how == Resume::never) return how == Resume::at_once;
    const uint32_t offset = resume_offset(sectors_, tail_);
    tail_.resume = Resume::never;
    if (how == Resume::after_tear && !sectors_.tick(units_, header_.place, tail_.ticks++)) return false;
    if (!charge_blanks(sectors_.whole_units(tail_.offset), offset)) return false;
    tail_.offset = offset;
    tail_.resume = Resume::at_once;
    return how == Resume::after_mount || put_mark(tail_.ticks);
  }

  // Records what is delivered, and fixes the head.
  bool write_mark() { return make_way(short_head_size + mark_numbers(0).size() + crc_size) && put_mark(0); }

  bool write_name(const char* name) {
    return make_way(name_entry_size(name)) &&
           put_alone(Form::name, Numbers(), name, static_cast<uint32_t>(strlen(name)));
  }

  // The steps of one write of `size` bytes. Between begin_entry() and end_entry(), the payload goes to units().
  bool start(uint32_t size) {
    if (!make_way(size)) return false;
    start_here(size);
    return true;
  }

  [[gnu::noinline]] void begin_entry(EntryHead head, const Numbers& numbers) {
    head.is_drained = readings_ == 0 && delivered_ == tail_.head;
    uint8_t bytes[long_head_size];
    head.encode(bytes, index(), entry_seed(header_, offset_));
    units_.start_checksum(entry_seed(header_, offset_));
    units_.end_program_after(short_head_size);
    units_.put(bytes, head.own_size());
    units_.put(numbers.bytes(), numbers.size());
    head_ = head;
  }

  void end_entry() {
    units_.put_word(units_.checksum() ^ scramble_index(index()));
    if (head_.is_reading()) last_reading_ = position();
    if (head_.is_reading()) ++readings_;
    offset_ += head_.entry_size();
  }

  [[gnu::noinline]] bool finish() {
    const bool is_written = units_.finish();
    if (is_written) {
      if (delivered_ == tail_.head) tail_.delivered = delivered_;
      if (readings_ != 0) tail_.last_reading = last_reading_;
      tail_.offset = sectors_.whole_units(offset_);
      tail_.firm = tail_.head += readings_;
      tail_.torn = 0;
    } else {
      tail_.resume = Resume::never;
    }
    offset_ = readings_ = 0;
    return is_written;
  }

  static constexpr uint32_t max_mark_size = short_head_size + 6 + crc_size;

 private:
  uint32_t index() const { return tail_.head + 1 + readings_ - header_.first_seq; }

  bool make_way(uint32_t size) { return sectors_.whole_units(size) <= room() && resume(); }

  void start_here(uint32_t size) {
    offset_ = tail_.offset;
    readings_ = 0;
    units_.start(sectors_.start_of(header_.place) + offset_, sectors_.whole_units(size));
  }

  // `ticks` is 0 unless the mark follows a tear.
  Numbers mark_numbers(uint32_t ticks) const {
    Numbers numbers;
    numbers.add(tail_.head - delivered_);
    return ticks == 0 ? numbers : numbers.add(ticks);
  }

  bool put_mark(uint32_t ticks) {
    if (!put_alone(Form::mark, mark_numbers(ticks), nullptr, 0)) return false;
    tail_.delivered = delivered_;
    return true;
  }

  bool put_alone(Form form, const Numbers& numbers, const void* payload, uint32_t size) {
    const EntryHead head = {numbers.size() + size, form, false, false};
    start_here(head.entry_size());
    begin_entry(head, numbers);
    units_.put(payload, size);
    end_entry();
    return finish();
  }

  static uint32_t resume_offset(const Sectors& sectors, const Tail& tail) {
    if (tail.resume == Resume::after_mount) return tail.offset + guard_size(sectors.unit());
    if (tail.resume != Resume::after_tear) return tail.offset;
    return sectors.whole_units(tail.touched) + (uint32_t{tail.new_ticks} + 1) * larger(small_stage, sectors.unit());
  }

  bool charge_blanks(uint32_t from, uint32_t to) {
    const uint32_t start = sectors_.start_of(header_.place);
    while (from < to) {
      uint32_t end = from;
      while (end < to && sectors_.is_blank(start + end, sectors_.unit())) end += sectors_.unit();
      if (end != from && !units_.charge(start + from, end - from)) return false;
      from = end + sectors_.unit();
    }
    return true;
  }

  const Sectors& sectors_;
  const SectorHeader& header_;
  Tail& tail_;
  UnitWriter& units_;
  uint32_t delivered_;
  uint32_t offset_ = 0;  // of the next entry of this write; 0 between writes
  uint32_t readings_ = 0;
  EntryHead head_ = EntryHead();
  Position last_reading_ = Position();
};

}  // namespace detail
}  // namespace larder
