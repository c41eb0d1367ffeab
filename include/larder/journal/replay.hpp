// Works out from a journal's newest sector how far it had got. This only reads.
#pragma once

#include "chain.hpp"
#include "format1/ending.hpp"

namespace larder {
namespace detail {

class Replay {
 public:
  // The chain is as it was before the sector's first entry.
  explicit Replay(Chain& chain) : chain_(chain), entries_(*chain.pool, chain.newest) {}

  // Reads the whole sector.
  void run() {
    while (entries_.next()) take();
    Tail& tail = chain_.tail;
    if (format1::wrote(chain_.newest)) {
      tail.torn = format1::count_remains(pool(), chain_.newest, entries_);
    } else {
      plan_resuming(count_remains());
    }
    tail.head += tail.torn;
  }

  // Reads little more than the heads, and checks only the entries that decide something. False if all is not as a
  // clean stop leaves it. It would overlook entries behind a stretch that has been wiped.
  bool run_quickly() {
    entries_.read_in_steps_of(1);
    while (entries_.skim()) take();
    for (const Position& at : deciding_) {
      if (at.offset != 0 && !(entries_.open(at.offset) && entries_.is_sound(at.index, at.index))) return false;
    }
    const uint32_t offset = chain_.tail.offset;
    plan_resuming(offset);
    return chain_.tail.resume == Resume::after_mount &&
           pool().is_blank(pool().start_of(chain_.newest.place) + offset,
                           smaller(pool().entries_end() - offset, pool().whole_units(small_stage + 1)));
  }

 private:
  // The last entry, the last to say what is delivered, and the one with the top stamp.
  enum Deciding : uint8_t { head, delivered, top_stamp, deciding_count };

  const Pool& pool() const { return *chain_.pool; }

  [[gnu::noinline]] void take() {
    Tail& tail = chain_.tail;
    const Entry& entry = entries_.entry();
    const Position at = deciding_[head] = entries_.position();
    const uint32_t seq_before = chain_.newest.first_seq - 1 + at.index;
    // The last write before a mount may be torn, and read well only today. One that the same run followed was whole.
    if (is_write_whole_ && (at.offset == tail.offset || format1::wrote(chain_.newest))) tail.firm = seq_before;
    is_write_whole_ = !entry.has_more;
    tail.head = seq_before;
    tail.offset = entries_.next_position().offset;
    uint32_t last_delivered = entry.is_drained ? seq_before : tail.delivered;
    if (entry.is_reading()) {
      ++tail.head;
      tail.last_reading = at;
      note_stamp(entries_.stamp());
    } else if (entry.form == Form::mark) {
      if (entry.first <= seq_before)
        last_delivered = larger(last_delivered, seq_before - static_cast<uint32_t>(entry.first));
      recorded_ticks_ = larger(recorded_ticks_, entry.second);
    }
    if (last_delivered != tail.delivered) deciding_[delivered] = at;
    tail.delivered = last_delivered;
    if (entry.form == Form::base || entry.form == Form::with_shape) chain_.bases.note_new_shape(at);
    if (Bases::is_second_copy(entry, at, pool().entries_begin())) chain_.bases.recent = at.offset;
  }

  void note_stamp(uint64_t stamp) {
    if (stamp <= chain_.top_stamp) return;
    chain_.top_stamp = stamp;
    deciding_[top_stamp] = entries_.position();
  }

  // `touched` is the offset up to which a write is seen, or is known to reach.
  [[gnu::noinline]] void plan_resuming(uint32_t touched) {
    Tail& tail = chain_.tail;
    const uint32_t ticks = pool().read_tally(chain_.newest.place);
    const uint32_t new_ticks = ticks - smaller(ticks, recorded_ticks_);
    tail.ticks = static_cast<uint8_t>(ticks);
    if (chain_.newest.is_retired) return;
    if (is_write_whole_ && touched == tail.offset && new_ticks == 0) {
      tail.resume = Resume::after_mount;
      tail.resume_at = touched + guard_size(pool().unit());
    } else if (ticks + 1 < pool().tally_size()) {
      tail.resume = Resume::after_tear;
      tail.resume_at = pool().whole_units(touched) + (new_ticks + 1) * pool().program_size();
    }
  }

  // What follows the last sound entry may have been sent, or may read well tomorrow. So it spends as many seqs as it
  // can have held. Returns how far it reaches.
  uint32_t count_remains() {
    Tail& tail = chain_.tail;
    const uint32_t unit = pool().unit();
    const uint32_t seen_end = larger(tail.offset, entries_.used_end());
    const uint32_t first = tail.offset + (entries_.is_guard(tail.offset) ? guard_size(unit) : 0);
    uint32_t touched = seen_end;
    for (uint32_t offset = tail.offset; offset < pool().whole_units(seen_end);) {
      // Without mending, one damaged byte in the newest entry's head would look like several lost readings.
      const bool has_head =
          (entries_.open(offset) && ((entries_.position().index - chain_.next_index()) & 15) <= tail.torn) ||
          (offset == first && offset + min_reading_size <= seen_end &&
           entries_.open_mended(offset, chain_.next_index()));
      if (has_head) touched = larger(touched, pool().whole_units(entries_.offset_after()));
      // Where a unit holds several entries, one program has torn them all, and their sizes with them.
      if (has_head && (!entries_.entry().has_more || unit < min_reading_size)) {
        ++tail.torn;
        offset = entries_.offset_after();
        continue;
      }
      offset &= ~(unit - 1);
      const uint32_t size = is_empty_unit(offset) ? 0 : larger(unit, min_reading_size);
      tail.torn += size / min_reading_size;
      offset += larger(size, unit);
    }
    return touched;
  }

  // Blank, or filled in by a mount.
  bool is_empty_unit(uint32_t offset) const {
    const uint32_t at = pool().start_of(chain_.newest.place) + offset;
    return pool().is_blank(at, pool().unit()) || pool().is_charged(at, pool().unit());
  }

  Chain& chain_;
  bool is_write_whole_ = false;  // the last entry so far ended its write
  uint32_t recorded_ticks_ = 0;
  Position deciding_[deciding_count] = {};
  EntryReader entries_;
};

[[gnu::noinline]] inline void replay(Chain& chain) { Replay(chain).run(); }

// For a last run that is taken to have ended well. It reads less if all looks as it should.
inline void replay_quickly(Chain& chain) {
  const Tail start = chain.tail;
  if (Replay(chain).run_quickly()) return;
  chain.tail = start;
  chain.top_stamp = chain.newest.stamp.value();
  chain.bases = Bases();
  replay(chain);
}

using Replayer = void (*)(Chain& chain);

}  // namespace detail
}  // namespace larder
