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

  // Tells delivery of the readings that have to go again, and the clock when all have gone.
  void take_back() {
    for (LaneParts& lane : lanes()) {
      if (lane.is_refill_new) widen_refill(lane);
    }
    const Revision revision = clock_.corrections().take_new();
    bool is_done = true;
    for (LaneParts& lane : lanes()) {
      // Without receipts, a backend has no way to take a correction.
      if (revision.from != 0 && delivery_.backend() != Delivery::Backend::pubacks)
        delivery_.on_times_changed(lane, last_seq_before(lane.store.journal(), revision));
      is_done = is_done && !lane.owes_corrections();
    }
    if (is_done) clock_.corrections().on_all_done();
  }

  // Before a sleep, so that the next wake need not start the corrections again.
  void note_progress() {
    if (!clock_.corrections().are_owed()) return;
    Stamp next = ~Stamp{0};
    for (const LaneParts& lane : lanes()) {
      if (lane.owes_corrections()) next = smaller(next, first_stamp(lane, lane.ledger().done_through() + 1));
    }
    clock_.corrections().on_done_before(next);
  }

 private:
  Lanes lanes() const { return Lanes(delivery_.lanes()); }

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
    uint32_t low = journal.usage().oldest_seq - 1;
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
  [[gnu::noinline]] static bool starts_before(const Journal& journal, SeqRange range, const Revision& revision) {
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
