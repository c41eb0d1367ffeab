// Works out the state of every journal in a region from what is on flash. Mounting only reads.
//
// One pass over the region's headers finds the newest sector of every journal, and then each of those is replayed.
#pragma once

#include "claim.hpp"
#include "journal_base.hpp"
#include "replay.hpp"

namespace larder {
namespace detail {

class Mount {
 public:
  Mount(Pool& pool, Replayer replayer) : pool_(pool), replay_(replayer) {}

  Status::Code run() {
    Status::Code status = survey(false);
    if (!has_entries_ || may_have_missed_newest()) status = survey(true);
    if (status != Status::ok) {
      forget();
      pool_.is_new = status == Status::blank;
      return status;
    }
    for (Chain* chain = pool_.chains; chain != nullptr; chain = chain->next) {
      if (!find_head(*chain)) return Status::foreign;
      if (!chain->has_sector() && sectors_before_ > pool_.sector_count()) begin_again(*chain);
      chain->delivered = chain->tail.delivered;
    }
    return status;
  }

 private:
  // Without `is_thorough`, a header is read whole only if its first words say that it may matter. Damage there can hide
  // a newest sector, which then shows as a footer on the one before.
  // Returns ok, blank, foreign, newer_format or other_layout.
  [[gnu::noinline]] Status::Code survey(bool is_thorough) {
    forget();
    bool has_header = false;
    // Downwards, since a higher place is most often the newer.
    for (uint32_t place = pool_.sector_count(); place-- > 0;) {
      if (!is_thorough && !may_matter(place)) continue;
      SectorHeader header;
      const Status::Code status = pool_.read_header(place, header);
      if (status == Status::foreign) {
        if (!pool_.is_unused(pool_.start_of(place), pool_.entries_begin())) ++spoilt_;
        continue;
      }
      if (status != Status::ok) return status;
      has_header = true;
      take(header);
    }
    if (has_entries_) return Status::ok;
    return is_thorough && may_claim(pool_) ? Status::blank : has_header ? Status::ok : Status::foreign;
  }

  [[gnu::noinline]] void forget() {
    for (Chain* chain = pool_.chains; chain != nullptr; chain = chain->next) chain->reset(*chain);
    pool_.forget();
    spoilt_ = sectors_before_ = 0;
    has_entries_ = false;
  }

  bool may_matter(uint32_t place) const {
    uint32_t words[4];  // the version, label, ordinal and turn
    if (!pool_.read(pool_.start_of(place) + 4, words, sizeof words)) return true;
    convert_words(words, sizeof words);
    if (words[0] != (format_version | pool_.unit() << 16))
      return words[0] != words[1] || words[0] != pool_.erased_value() * uint32_t{0x01010101};
    const Chain* const owner = owner_of(pool_, words[1]);
    return owner == nullptr || words[2] >= owner->newest.ordinal || words[3] > pool_.turn;
  }

  void take(const SectorHeader& header) {
    Sector sector;
    sector.take(header);
    const uint32_t turn = pool_.turn_in(header);
    if (turn > pool_.turn) {
      pool_.turn = turn;
      pool_.last_place = header.place;
      sectors_before_ = header.sector_count;
    }
    Chain* const owner = owner_of(pool_, sector.label);
    if (owner == nullptr && !sector.is_retired) pool_.first_stray = sector.place;
    pool_.has_retired |= sector.is_retired;
    const bool is_newest = owner != nullptr && sector.rank() > owner->newest.rank();
    if ((is_newest || !has_entries_) && pool_.has_entries(sector)) {
      has_entries_ = true;
      if (is_newest) adopt(*owner, header);
    }
    if (owner != nullptr && sector.rank() > owner->top_rank) {
      owner->top_rank = sector.rank();
      owner->top_place = sector.place;
    }
  }

  [[gnu::noinline]] static void adopt(Chain& chain, const SectorHeader& header) {
    chain.begin_at(header);
    chain.identity = Identity{header.stream, header.base, header.device, header.dropped, header.drop()};
    chain.top_stamp = header.stamp.value();
  }

  bool may_have_missed_newest() const {
    for (const Chain* chain = pool_.chains; chain != nullptr; chain = chain->next) {
      if (chain->newest.version == format_version && pool_.has_footer(chain->newest.place)) return true;
    }
    return false;
  }

  // False if the numbers are ones that no journal reaches, where the arithmetic would wrap.
  bool find_head(Chain& chain) const {
    if (chain.has_sector()) {
      do {
        replay_(chain);
      } while (pass_over_torn_start(chain));
      if (may_be_half_erased(chain)) chain.tail.resume = Resume::never;
      if (!spend_lost_sectors(chain)) return false;
    }
    if (chain.top_rank >> 32 > max_seq) return false;
    if (chain.has_unused_top()) heed_unused_top(chain);
    return chain.tail.delivered <= chain.tail.head;
  }

  // A sector without a sound entry, to which no footer leads, never held a reading. It may also be half erased, and
  // gone tomorrow. So it counts as unused, and the one before it stays the newest.
  bool pass_over_torn_start(Chain& chain) const {
    SectorHeader header;
    if (chain.tail.offset != pool_.entries_begin() || pool_.read_header(chain.newest.previous, header) != Status::ok ||
        header.label != chain.label || header.ordinal + 1 != chain.newest.ordinal ||
        header.version() != format_version || pool_.has_footer(header.place))
      return false;
    adopt(chain, header);
    return true;
  }

  // A sector that looked unused is erased only after the one before it has been closed for good. If that erase was cut,
  // and the sector now shows an entry, it must not be written to.
  bool may_be_half_erased(const Chain& chain) const {
    const uint32_t previous = chain.newest.previous;
    return chain.tail.firm < chain.newest.first_seq && previous < pool_.sector_count() &&
           pool_.read_tally(previous) == pool_.tally_size();
  }

  // The seqs of later sectors that have been lost may have been sent. False if the head is then beyond all reach.
  bool spend_lost_sectors(Chain& chain) const {
    Tail& tail = chain.tail;
    const uint32_t lost = count_lost_sectors(chain);
    const uint64_t head = tail.head + uint64_t{lost} * (pool_.entries_size() / min_reading_size);
    if (tail.head < chain.newest.first_seq - 1 || head > max_seq + 0xF0000) return false;
    if (lost == 0) return true;
    tail.head = static_cast<uint32_t>(head);
    tail.torn = 0;  // whole sectors are gone, which is no tear
    tail.resume = Resume::never;
    // They may read again, so the next sector has to outrank them.
    chain.top_rank = larger(chain.top_rank, uint64_t{chain.newest.ordinal + lost} << 32 | 0xFFFFFFFF);
    return true;
  }

  [[gnu::noinline]] uint32_t count_lost_sectors(const Chain& chain) const {
    const bool is_old = format1::wrote(chain.newest);
    if (!is_old && !pool_.has_footer(chain.newest.place)) return 0;
    // The mount starts again unless a read that fails now fails every time.
    SectorHeader header;
    if (pool_.read_header(chain.newest.place, header) != Status::ok) return 1;
    if (is_old) return format1::count_lost_sectors(pool_, chain.newest, header.sector_count);
    const uint32_t cut_off = header.sector_count - smaller(header.sector_count, pool_.sector_count());
    return larger<uint32_t>(spoilt_ + smaller<uint32_t>(cut_off, 0x1000000), 1);
  }

  // An entry may yet show behind this header, which would then say where the newest sector ends. So it has to end
  // there.
  void heed_unused_top(Chain& chain) const {
    SectorHeader top;
    if (pool_.read_header(chain.top_place, top) != Status::ok || top.first_seq > max_seq) return;
    Tail& tail = chain.tail;
    if (!chain.has_sector()) {
      adopt(chain, top);
      tail.ticks = static_cast<uint8_t>(pool_.tally_size());
    }
    tail.resume = Resume::never;
    chain.top_stamp = larger(chain.top_stamp, top.stamp.value());
    const uint32_t skipped = larger(tail.head, top.first_seq - 1) - tail.head;
    tail.torn += skipped;
    tail.head += skipped;
    // It was taken in place of a sector that had been given up, so without this the journal would be over its quota.
    tail.delivered = larger(tail.delivered, top.delivered);
    if (top.drop() == Drop::discarded) return;
    chain.identity.dropped = top.dropped;
    chain.identity.drop = top.drop();
  }

  // The region has shrunk, and all of this journal may have lain beyond its end. One seq is spent to say so. If the
  // region grows back, the old sectors are too old to count.
  void begin_again(Chain& chain) const {
    chain.tail.head = 1;
    chain.top_rank = uint64_t{pool_.laps() * sectors_before_ + 4 * Chain::oldest_kin(sectors_before_)} << 32;
  }

  Pool& pool_;
  Replayer replay_;
  bool has_entries_ = false;     // in any sector. If not, a survey that was not thorough says nothing
  uint32_t spoilt_ = 0;          // sectors that hold something and have no sound header
  uint32_t sectors_before_ = 0;  // in the region, when the newest header was written
};

// Mounts all that have joined the pool.
// Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
[[gnu::noinline]] inline Status::Code mount(Pool& pool, Replayer replayer = &replay) {
  if (pool.sector_count() < 2) return Status::bad_geometry;
  // A failed read is evidence of damage only if it fails again: believe a pass with no failures, or the same as before.
  uint32_t earlier = 0;
  for (int pass = 0; pass < 4; ++pass) {
    const uint32_t before = pool.read_failures();
    const Status::Code status = Mount(pool, replayer).run();
    const uint32_t failures = pool.read_failures() - before;
    if (failures == 0) return status;
    if (failures == earlier) return status == Status::foreign || !pool.is_answering() ? Status::flash_error : status;
    earlier = failures;
  }
  return Status::flash_error;
}

// Mounts one more journal of a pool whose others are open, and stay so. False if it has no sector.
inline bool mount_late(JournalBase& journal, Pool& pool, uint32_t label, const char* name) {
  const Pool before = pool;
  pool.chains = nullptr;
  journal.join(pool, label, name);
  const bool is_found = mount(pool) == Status::ok && journal.has_sector();
  pool = before;
  if (is_found) journal.chain().link() = &journal.chain();
  journal.chain().is_open = is_found;
  return is_found;
}

}  // namespace detail
}  // namespace larder
