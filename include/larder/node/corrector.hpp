// Has readings sent again when their times have changed. The clock knows from which stamp on that is, and delivery
// knows only seqs, so this finds the one from the other.
#pragma once

#include "../delivery/delivery.hpp"
#include "lane_parts.hpp"

namespace larder {
namespace detail {

class Corrector {
 public:
  Corrector(Delivery& delivery, Clock& clock) : delivery_(delivery), clock_(clock) {}

  // Whether take_back() has to search the flash.
  bool has_work() const {
    for (const LaneParts& lane : lanes()) {
      if (lane.is_refill_new) return true;
    }
    return clock_.corrections().has_new();
  }

  // Tells delivery of the readings that have to go again, and the clock how far that has got.
  [[gnu::always_inline]] void take_back() {
    for (LaneParts& lane : lanes()) {
      if (lane.is_refill_new) widen_refill(lane);
    }
    Corrections& corrections = clock_.corrections();
    // Without receipts, a backend has no way to take a correction.
    if (corrections.has_new()) {
      const Revision revision = corrections.take_new();
      if (delivery_.backend() != Delivery::Backend::pubacks) withdraw(revision, corrections.kept().progress);
    }
    if (corrections.are_owed()) note_progress(corrections);
  }

 private:
  Lanes lanes() const { return Lanes(delivery_.lanes()); }

  // `done` is from an earlier run.
  void withdraw(const Revision& revision, Progress done) {
    uint8_t index = 0;
    for (LaneParts& lane : lanes()) {
      const Journal& journal = lane.store.journal();
      const uint32_t done_seq = index == done.lane ? smaller(done.seq, journal.head()) : 0;
      if (index++ >= done.lane) delivery_.on_times_changed(lane, larger(last_seq_before(journal, revision), done_seq));
    }
  }

  void note_progress(Corrections& corrections) const {
    uint8_t index = 0;
    for (const LaneParts& lane : lanes()) {
      if (lane.owes_corrections()) return corrections.on_progress(Progress{lane.ledger().done_through(), index});
      ++index;
    }
    corrections.on_all_done();
  }

  // A database that has missed readings has also missed any correction that was sent after the last that it has.
  void widen_refill(LaneParts& lane) {
    lane.is_refill_new = false;
    clock_.repeat_corrections_since(first_stamp(lane, lane.ledger().done_through()));
  }

  // Of the readings from `seq` on. 0 if there is none.
  [[gnu::noinline]] static Stamp first_stamp(const LaneParts& lane, uint32_t seq) {
    JournalReader reader(lane.store.journal(), seq);
    for (JournalItem item; reader.next(item, nullptr, 0);) {
      if (item.gap == Gap::none) return item.reading.stamp;
    }
    return 0;
  }

  // A binary search, so it reads few entries.
  static uint32_t last_seq_before(const Journal& journal, const Revision& revision) {
    if (revision.from_utc == 0 && journal.top_stamp() < revision.from) return journal.head();
    uint32_t low = larger<uint32_t>(journal.usage().oldest_seq, 1) - 1;
    uint32_t high = journal.head();
    while (low < high) {
      const uint32_t middle = high - (high - low) / 2;
      if (starts_before(journal, SeqRange{middle, high}, revision)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  // By the first reading in `range` that the revision concerns. False if there is none.
  static bool starts_before(const Journal& journal, SeqRange range, const Revision& revision) {
    JournalReader reader(journal, range.first);
    for (JournalItem item; reader.next(item, nullptr, 0) && item.first <= range.last;) {
      if (item.gap == Gap::none && revision.concerns(item.reading.stamp)) return !revision.covers(item.reading.stamp);
    }
    return false;
  }

  Delivery& delivery_;
  Clock& clock_;
};

}  // namespace detail
}  // namespace larder
