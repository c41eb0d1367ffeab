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
#include "unit_writer.hpp"

namespace larder {
namespace detail {

constexpr uint32_t max_mark_size = short_head_size + 6 + crc_size;

// The bytes that entries can have in the newest sector, once it has been resumed.
[[gnu::noinline]] inline uint32_t room_in(const Chain& chain) {
  const Tail& tail = chain.tail;
  if (tail.resume == Resume::never) return 0;
  const uint32_t end = chain.pool->entries_end();
  const uint32_t mark_size = tail.resume == Resume::after_tear ? chain.pool->whole_units(max_mark_size) : 0;
  return end - smaller(tail.resume_at + mark_size, end);
}

[[gnu::noinline]] inline uint32_t size_of(const Entry& entry, uint32_t payload_size) {
  ByteSink numbers(nullptr, 0);
  entry.put_numbers(numbers);
  const uint32_t body_size = static_cast<uint32_t>(numbers.size()) + payload_size;
  return head_size_for(body_size) + body_size + crc_size;
}

class EntryWriter : public UnitWriter {
 public:
  // `staged` is as for a UnitWriter.
  EntryWriter(Chain& chain, uint8_t* staged) : UnitWriter(*chain.pool, staged), chain_(chain) {}

  Chain& chain() const { return chain_; }

  // Makes the sector ready for `size` bytes. False if they do not fit, or that fails. A failed write closes the sector.
  bool make_way(uint32_t size) { return sectors().whole_units(size) <= room_in(chain_) && resume(); }

  // For a reading as it was given, which is `ahead` of the next seq.
  [[gnu::noinline]] void describe(const Reading& reading, size_t ahead, Entry& entry) const {
    entry.form = reading.kind == chain_.newest.kind ? Form::plain : Form::with_kind;
    entry.first =
        zigzag(reading.stamp - expected_stamp(chain_.newest, chain_.next_index() + static_cast<uint32_t>(ahead)));
    entry.second = reading.kind;
  }

  // These four are the steps of one write of `size` bytes, after make_way(). The payload goes to put().
  void begin_write(uint32_t size) {
    index_ = chain_.next_index();
    start(sectors().start_of(chain_.newest.place) + chain_.tail.offset, size);
  }

  [[gnu::noinline]] void begin_entry(Entry& entry, uint32_t payload_size) {
    const uint32_t at = offset_in_sector();
    const uint32_t seed = chain_.newest.seed + at;
    char numbers[max_numbers_size];
    ByteSink sink(numbers, sizeof numbers);
    entry.put_numbers(sink);
    const uint32_t body_size = static_cast<uint32_t>(sink.size()) + payload_size;
    entry.is_drained = index_ == chain_.next_index() && chain_.delivered == chain_.tail.head;
    if (entry.is_reading()) chain_.tail.last_reading = Position{at, index_};
    uint8_t head[long_head_size];
    encode_head(head, entry, body_size, index_, seed);
    start_checksum(seed);
    end_program_after(short_head_size);
    put(head, static_cast<size_t>(head_size_for(body_size)));
    put(numbers, sink.size());
  }

  void end_entry(const Entry& entry) {
    uint32_t word = checksum() ^ scramble_index(index_);
    convert_words(&word, sizeof word);
    put(&word, sizeof word);
    if (entry.is_reading()) ++index_;
  }

  [[gnu::noinline]] bool end_write() {
    Tail& tail = chain_.tail;
    if (!finish()) {
      tail.resume = Resume::never;
      return false;
    }
    if (chain_.delivered == tail.head) tail.delivered = tail.head;
    tail.offset = tail.resume_at = offset_in_sector();
    tail.firm = tail.head = chain_.newest.first_seq - 1 + index_;
    tail.torn = 0;
    return true;
  }

 protected:
  // False if the sector is closed, or this fails.
  [[gnu::noinline]] bool resume() {
    Tail& tail = chain_.tail;
    const Resume how = tail.resume;
    if (how == Resume::at_once || how == Resume::never) return how == Resume::at_once;
    tail.resume = Resume::never;
    if ((how == Resume::after_tear && !tick(tail.ticks++)) || !charge_blanks()) return false;
    tail.offset = tail.resume_at;
    tail.resume = Resume::at_once;
    return how == Resume::after_mount || put_mark(tail.ticks);
  }

  bool tick(uint32_t slot) { return charge(sectors().slot_of(chain_.newest.place, slot), sectors().unit()); }

  // Records what is delivered, and fixes the head.
  [[gnu::noinline]] bool write_mark() { return make_way(size_of(mark(0), 0)) && put_mark(0); }

  bool write_name() {
    Entry entry = {Form::name, false, false, 0, 0};
    return make_way(name_entry_size(chain_.name)) && put_alone(entry, chain_.name, strlen(chain_.name));
  }

 private:
  uint32_t offset_in_sector() const { return offset() - sectors().start_of(chain_.newest.place); }

  // `ticks` is 0 unless the mark follows a tear.
  [[gnu::noinline]] Entry mark(uint32_t ticks) const {
    return Entry{Form::mark, false, false, ticks, chain_.tail.head - chain_.delivered};
  }

  bool put_mark(uint32_t ticks) {
    Entry entry = mark(ticks);
    if (!put_alone(entry, nullptr, 0)) return false;
    chain_.tail.delivered = chain_.delivered;
    return true;
  }

  bool put_alone(Entry& entry, const void* payload, size_t size) {
    begin_write(size_of(entry, static_cast<uint32_t>(size)));
    begin_entry(entry, static_cast<uint32_t>(size));
    put(payload, size);
    end_entry(entry);
    return end_write();
  }

  // From the last sound entry to where the next goes.
  bool charge_blanks() {
    const uint32_t start = sectors().start_of(chain_.newest.place);
    const uint32_t to = start + chain_.tail.resume_at;
    for (uint32_t from = start + sectors().whole_units(chain_.tail.offset); from < to;) {
      uint32_t end = from;
      while (end < to && sectors().is_blank(end, sectors().unit())) end += sectors().unit();
      if (end != from && !charge(from, end - from)) return false;
      from = end + sectors().unit();
    }
    return true;
  }

  Chain& chain_;
  uint32_t index_ = 0;  // of the next entry of this write
};

}  // namespace detail
}  // namespace larder
