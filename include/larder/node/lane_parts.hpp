// What a node holds of each lane, and the way to walk over all of them.
#pragma once

#include "../delivery/lane_progress.hpp"
#include "lane_store.hpp"
#include "partitions.hpp"

namespace larder {
namespace detail {

// Delivery knows a lane only as its LaneProgress, and links the lanes by that.
struct LaneParts : LaneProgress {
  LaneParts(const LaneOptions& options, Decoder decoder)
      : LaneProgress(options.priority), store(options, decoder), partition(store.journal(), options.name) {}

  static LaneParts& of(LaneProgress& progress) { return static_cast<LaneParts&>(progress); }

  // Seqs that have no receipt.
  uint32_t pending() const { return not_done_after(ledger().released()); }

  // Those, and the ones that have to be sent again.
  uint32_t outstanding() const { return not_done_after(0); }

  uint32_t not_done_after(uint32_t seq) const {
    return store.is_started() ? store.journal().head() - seq - ledger().count_done_after(seq) : 0;
  }

  LaneStats stats() const {
    if (!store.is_started()) return LaneStats{0, 0, refused, lost, 0};
    const Journal& journal = store.journal();
    const uint32_t kept = not_done_after(larger(ledger().released(), journal.dropped()));
    return LaneStats{kept, journal.free_bytes(), refused, lost + pending() - kept, journal.pool().laps()};
  }

  // How long until what was passed over goes again, or never_ms.
  uint32_t rest_ms(uint32_t now_ms) const {
    const uint32_t pause = pause_ms();
    return pause == never_ms ? pause : pause - smaller(pause, now_ms - leftovers.rest_began_ms);
  }

  // Lets the journal reuse the space of all that has had receipts.
  [[gnu::noinline]] void free_receipted() { store.journal().release(release()); }

  // Before each look for something to send.
  void follow_journal() {
    store.prepare_to_send();
    on_appended(store.sendable_head());
  }

  void try_again_if_due(uint32_t now_ms) {
    if (rest_ms(now_ms) == 0) try_again();
    if (!obstacle().is_resting()) leftovers.rest_began_ms = now_ms;
  }

  // Reads that fail now may work later, so a gap that they may have caused counts only on its fourth showing.
  bool is_gap_proven(uint32_t first_seq) {
    const uint16_t unseen = static_cast<uint16_t>(first_seq << 2);
    if ((leftovers.doubt ^ unseen) > 3) leftovers.doubt = unseen;
    return ++leftovers.doubt % 4 == 0;
  }

  // What a later run needs beside the lane's Place.
  struct Leftovers {
    uint32_t rest_began_ms;
    uint32_t part_seq;     // the reading that is going in parts
    uint16_t part_offset;  // how much of it the receiver has
    uint16_t doubt;  // the last gap that failed reads may have caused: its first seq times four, plus its showings
    uint32_t losses_from;  // where no message can declare a loss: the first of those at the ledger's top, or 0
  };

  Leftovers leftovers = Leftovers();
  bool was_last_oversize = false;  // the latest batch was one reading, which it declared so
  uint32_t last_sent = 0;          // the end of the latest batch
  uint32_t refused = 0;
  uint32_t lost = 0;  // seqs whose loss has been receipted
  Refusals refusals = Refusals();
  LaneStore store;
  Partition partition;
};

// The lanes from the highest priority down, for a range-based for.
class Lanes {
 public:
  explicit Lanes(LaneProgress* first) : at_(first) {}

  Lanes begin() const { return *this; }
  static Lanes end() { return Lanes(nullptr); }
  bool operator!=(const Lanes& other) const { return at_ != other.at_; }
  void operator++() { at_ = at_->next(); }
  LaneParts& operator*() const { return LaneParts::of(*at_); }

  uint8_t count() const {
    uint8_t lanes = 0;
    for (const LaneProgress* lane = at_; lane != nullptr; lane = lane->next()) ++lanes;
    return lanes;
  }

  // How many seqs are pending, or have to be sent again.
  uint32_t outstanding() const {
    uint32_t count = 0;
    for (const LaneParts& lane : *this) count += lane.outstanding();
    return count;
  }

  bool is_any_unanswered() const {
    for (const LaneParts& lane : *this) {
      if (lane.misses() != 0) return true;
    }
    return false;
  }

  // Null if no lane is stuck.
  const LaneParts* first_stuck() const {
    for (const LaneParts& lane : *this) {
      if (lane.is_stuck()) return &lane;
    }
    return nullptr;
  }

 private:
  LaneProgress* at_;
};

}  // namespace detail
}  // namespace larder
