// Formats a region that holds a node's journals, so that a power cut leaves the format finished or never begun.
//
// An empty reading in the clock's journal says that a format has begun, and the next begin() finishes it. Each lane
// first records what it discards, for the database to hear, and only then are its sectors erased. The clock goes last.
#pragma once

#include "dropped_lanes.hpp"

namespace larder {
namespace detail {

class Formatter {
 public:
  Formatter(const Partitions& partitions, DroppedLanes& dropped, const Timebase& timebase)
      : partitions_(partitions), clock_(partitions.leader()), dropped_(dropped), timebase_(timebase) {}

  [[gnu::noinline]] bool has_begun() const {
    JournalItem item;
    for (uint32_t seq = clock_.head(); seq != 0 && clock_.head() - seq < max_torn_since; --seq) {
      if (!JournalReader(clock_, seq).next(item, nullptr, 0)) break;
      if (item.gap != Gap::torn) return item.gap == Gap::none && item.reading.size == 0;
    }
    return false;
  }

  Status begin() {
    clock_.release(clock_.head());
    const Reading sign = {clock_.top_stamp(), 0, nullptr, 0};
    return clock_.append(&sign);
  }

  // Returns ok or flash_error. The region has to be mounted again afterwards.
  Status finish() {
    clock_.flush();  // the sign may be torn, and read well only today
    // A lane may have no sector to record it in until the others have been erased.
    bool ok = discard_lanes();
    if (!ok) ok = discard_lanes();
    erase_the_rest();
    clock_.release(clock_.head());
    return ok && discard(clock_) ? Status::ok : Status::flash_error;
  }

 private:
  static constexpr uint32_t max_torn_since = 256;

  bool discard_lanes() {
    bool ok = true;
    for (const Partition* partition = partitions_.first()->next; partition != nullptr; partition = partition->next) {
      if (!partition->is_lane()) partition->journal->release(partition->journal->head());
      ok = discard(*partition->journal) && ok;
    }
    for (dropped_.start(clock_); dropped_.open_next(clock_);) ok = discard(dropped_.lane().store.journal()) && ok;
    return ok;
  }

  bool discard(Journal& journal) const {
    const bool has_readings = journal.head() > journal.dropped();
    if (has_readings && !journal.discard(timebase_.entropy64())) return false;
    for (uint32_t place = 0; place != no_place;) place = journal.erase_one_older(place);
    return true;
  }

  // What no lane owns may hold a part of a reading too.
  void erase_the_rest() const {
    const Sectors& sectors = clock_.pool();
    SectorHeader header;
    for (uint32_t place = 0; place < sectors.sector_count(); ++place) {
      const bool is_kept = sectors.read_header(place, header) == Status::ok &&
                           (owner_of(clock_.pool(), header.label) != nullptr ||
                            !(header.is_retired() || DroppedLanes::is_of_commands(header.label)));
      if (!is_kept) sectors.wipe(place);
    }
  }

  const Partitions& partitions_;
  Journal& clock_;
  DroppedLanes& dropped_;
  const Timebase& timebase_;
};

}  // namespace detail
}  // namespace larder
