// Works out the state of every journal in a region from what is on flash. Mounting only reads.
#pragma once

#include "replay.hpp"
#include "survey.hpp"

namespace larder {
namespace detail {

// Room is kept above this for the seqs that a mount may have to spend.
constexpr uint32_t max_seq = 0xFFF00000;

class Mount {
 public:
  Mount(Chain* chains, Pool& pool) : chains_(chains), sectors_(chains->sectors), pool_(pool), survey_(chains, pool) {}

  // With `had_no_cut`, the last run is taken to have ended well, and less is read if all looks as it should.
  // Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
  Status::Code run(bool had_no_cut) {
    if (sectors_.sector_count() < 2) return Status::bad_geometry;
    // A failed read is evidence of damage only if it fails again: believe a pass with no failures, or the same as
    // before.
    uint32_t earlier = 0;
    for (uint32_t pass = 0; pass < max_passes; ++pass) {
      const uint32_t before = read_failures();
      const Status::Code status = run_once(had_no_cut);
      const uint32_t failures = read_failures() - before;
      if (failures == 0) return status;
      if (failures == earlier)
        return status == Status::foreign || !sectors_.is_answering() ? Status::flash_error : status;
      earlier = failures;
    }
    return Status::flash_error;
  }

 private:
  static constexpr uint32_t max_passes = 4;

  uint32_t read_failures() const {
    uint32_t failures = 0;
    for (const Chain* chain = chains_; chain != nullptr; chain = chain->next)
      failures += chain->sectors.read_failures();
    return failures;
  }

  Status::Code run_once(bool had_no_cut) {
    Status::Code status = survey_.run(false);
    if (!survey_.has_entries() || may_have_missed_newest()) status = survey_.run(true);
    for (Chain* chain = chains_; chain != nullptr; chain = chain->next) {
      chain->tail = Tail();
      chain->bases.forget_sector();
      if (status == Status::ok && !replay(*chain, had_no_cut)) status = Status::foreign;
      if (!chain->has_sector() && pool_.sectors_before > sectors_.sector_count()) begin_again(*chain);
      const SectorHeader& newest = chain->newest;
      chain->identity = Identity{newest.stream, newest.base, newest.device, newest.dropped, newest.drop()};
      chain->delivered = chain->tail.delivered;
    }
    return status;
  }

  // The region has shrunk, and all of this journal may have lain beyond its end. One seq is spent to say so. If the
  // region grows back, the old sectors are too old to count.
  void begin_again(Chain& chain) const {
    chain.tail.head = 1;
    chain.top_rank =
        (uint64_t{pool_.turn(pool_.sectors_before)} + 4 * uint64_t{Chain::oldest_kin(pool_.sectors_before)}) << 32;
  }

  bool may_have_missed_newest() const {
    for (const Chain* chain = chains_; chain != nullptr; chain = chain->next) {
      if (chain->has_sector() && has_footer(*chain)) return true;
    }
    return false;
  }

  bool has_footer(const Chain& chain) const {
    return !format1::wrote(chain.newest) && sectors_.read_footer(chain.newest.place).next_place != no_place;
  }

  // False if the numbers are ones that no journal reaches, where the arithmetic would wrap.
  [[gnu::noinline]] bool replay(Chain& chain, bool had_no_cut) const {
    const uint64_t head = chain.has_sector() ? replay_newest(chain, had_no_cut) : 0;
    if (head > max_seq + 0xF0000 || chain.top_rank >> 32 > max_seq) return false;
    if (head != chain.tail.head) chain.tail.torn = 0;  // whole sectors are gone, which is no tear
    chain.tail.head = static_cast<uint32_t>(head);
    if (chain.has_unused_top()) heed_unused_top(chain);
    return chain.tail.delivered <= chain.tail.head;
  }

  // Returns the head, with the seqs of later sectors that have been lost. Those may have been sent.
  uint64_t replay_newest(Chain& chain, bool had_no_cut) const {
    const SectorHeader& newest = chain.newest;
    uint32_t lost_sectors = 0;
    if (format1::wrote(newest)) {
      chain.tail = format1::replay(chain.sectors, newest, lost_sectors);
    } else {
      Replay replay(chain.sectors, newest, chain.bases);
      if (!had_no_cut || !replay.run_quickly(chain.tail)) chain.tail = replay.run();
      if (may_be_half_erased(chain)) chain.tail.resume = Resume::never;
      const uint32_t cut_off = newest.sector_count - smaller(newest.sector_count, sectors_.sector_count());
      if (has_footer(chain))
        lost_sectors = larger<uint32_t>(survey_.spoilt() + smaller<uint32_t>(cut_off, 0x1000000), 1);
    }
    if (lost_sectors == 0) return uint64_t{newest.first_seq} - 1 + (chain.tail.head + 1 - newest.first_seq);
    // They may read again, so the next sector has to outrank them.
    chain.tail.resume = Resume::never;
    const uint64_t lost_rank = (uint64_t{newest.ordinal} + 1) << 32 | 0xFFFFFFFF;
    chain.top_rank = larger(chain.top_rank, lost_rank + ((uint64_t{lost_sectors} - 1) << 32));
    return chain.tail.head + uint64_t{lost_sectors} * (sectors_.entries_size() / min_reading_size);
  }

  // A sector that looked unused is erased only after the one before it has been closed for good. If that erase was cut,
  // and the sector now shows an entry, it must not be written to.
  bool may_be_half_erased(const Chain& chain) const {
    const uint32_t previous = chain.newest.previous;
    return chain.tail.firm < chain.newest.first_seq && previous < sectors_.sector_count() &&
           sectors_.read_tally(previous) == sectors_.tally_size();
  }

  // An entry may yet show behind this header, which would then say where the newest sector ends. So it has to end
  // there.
  void heed_unused_top(Chain& chain) const {
    SectorHeader top;
    if (sectors_.read_header(chain.top_place, top) != Status::ok || top.first_seq > max_seq) return;
    if (!chain.has_sector()) {
      chain.newest = top;
      chain.tail = Tail::at_start_of(top);
      chain.tail.ticks = static_cast<uint8_t>(sectors_.tally_size());
    }
    Tail& tail = chain.tail;
    tail.resume = Resume::never;
    tail.top_stamp = larger(tail.top_stamp, top.stamp.value());
    tail.torn += larger(tail.head, top.first_seq - 1) - tail.head;
    tail.head = larger(tail.head, top.first_seq - 1);
    // It was taken in place of a sector that had been given up, so without this the journal would be over its quota.
    tail.delivered = larger(tail.delivered, top.delivered);
    if (top.drop() == Drop::discarded) return;
    chain.newest.dropped = top.dropped;
    chain.newest.set_period_and_drop(chain.newest.period_ms(), top.drop());
  }

  Chain* chains_;
  const Sectors& sectors_;
  const Pool& pool_;
  Survey survey_;
};

}  // namespace detail
}  // namespace larder
