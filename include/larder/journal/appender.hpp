// Puts one group in a journal: in its newest sector, or else in a new one from the pool.
#pragma once

#include "claim.hpp"
#include "group_writer.hpp"
#include "pool.hpp"

namespace larder {
namespace detail {

// What a write needs beside the chain, and what it leaves for the next.
struct Writing {
  const char* name = nullptr;  // goes in each sector, so that firmware without this lane can still send it
  bool retires = false;        // the next sector is the journal's last
  bool has_linked = false;     // this run has seen to the footer before the newest sector
  uint32_t blocking_seq = 0;
};

// The journal's oldest sector that has pending readings.
struct Needed {
  uint32_t sectors_held;  // from that one to the newest
  uint32_t last_seq;      // in it; 0 if it is the newest
};

[[gnu::noinline]] inline Needed oldest_needed(const Chain& chain) {
  const uint32_t first_needed = chain.given_up() + 1;
  if (!chain.has_sector()) return Needed{0, 0};
  Stretch oldest;
  chain.locate_from(first_needed, oldest);
  chain.needed_place = oldest.header.place;
  if (oldest.header.place == chain.newest.place) return Needed{1, 0};
  return Needed{chain.newest.ordinal - oldest.header.ordinal + 1, oldest.end_seq - 1};
}

// Readings leave this much of the last sector that a journal can have, for recording deliveries. Without that, a full
// journal that sleeps before it has emptied a sector would start again each time.
constexpr uint32_t room_for_marks(uint32_t sector_size, uint32_t unit) {
  return larger(sector_size / 8, guard_size(unit) + unit);
}

inline uint32_t room_for_marks(const Sectors& sectors) { return room_for_marks(sectors.sector_size(), sectors.unit()); }

// The free sector whose turn it is, or no_place if the journal cannot have another.
inline uint32_t place_in_turn(const Chain& chain, const Chain* chains, const Pool& pool) {
  if (oldest_needed(chain).sectors_held >= chain.quota) return no_place;
  return pool.first_choice(chains, chain, pool.last_place);
}

class Appender {
 public:
  // `chains` are all that share the pool, `chain` among them. `staged` is as for a UnitWriter.
  Appender(Chain& chain, Writing& writing, const Chain* chains, Pool& pool, uint8_t* staged)
      : chain_(chain), writing_(writing), chains_(chains), pool_(pool), units_(chain.sectors, staged) {}

  // Returns ok, full or flash_error.
  Status::Code append(Group& group) {
    // No entry can be read without its sector's header, which the mount may have read long ago.
    if (writing_.has_linked && !is_header_sound()) chain_.tail.resume = Resume::never;
    // A journal starts with two sectors, so that the loss of one never goes unnoticed.
    if (!chain_.has_sector()) {
      Group mark = {nullptr, 0, nullptr, 0, 0};
      const Status::Code status = append_in_new_sector(mark);
      if (status != Status::ok) return status;
      chain_.tail.resume = Resume::never;
    }
    const bool eats_reserve =
        group.count != 0 &&
        EntryWriter::room(chain_.sectors, chain_.tail) < group.size + room_for_marks(chain_.sectors) &&
        place_in_turn(chain_, chains_, pool_) == no_place;
    if (eats_reserve || !write(group, chain_.newest, chain_.tail, false)) return append_in_new_sector(group);
    // A cut may have come between the first entry of this sector and that footer.
    if (!writing_.has_linked) link();
    return Status::ok;
  }

 private:
  // Of an attempt that follows the erase of an unused sector, which may not have erased it for good.
  static constexpr uint32_t attempt_after_closing = 0x10000;

  static constexpr uint32_t longest_way_back = 64;

  bool write(Group& group, const SectorHeader& header, Tail& tail, bool is_new) {
    if (tail.resume == Resume::never) return false;
    EntryWriter entries(chain_.sectors, header, tail, units_, chain_.delivered);
    // Only a reading after it shows that a name from before the mount is whole.
    const bool needs_name = is_new || (!writing_.has_linked && tail.last_reading.offset == 0);
    const char* const name = needs_name ? writing_.name : nullptr;
    if (name != nullptr && !entries.write_name(name)) return false;
    if (!(group.count == 0 ? entries.write_mark() : GroupWriter(entries, chain_.bases, group).write(is_new)))
      return false;
    pool_.random = 0;
    return true;
  }

  [[gnu::noinline]] bool is_header_sound() const {
    SectorHeader header;
    return chain_.sectors.read_header(chain_.newest.place, header) == Status::ok;
  }

  [[gnu::noinline]] void link() {
    const uint32_t place = chain_.newest.previous;
    SectorHeader before;
    if (chain_.read_own(place, before) && !format1::wrote(before) &&
        chain_.sectors.read_footer(place).next_place == no_place) {
      chain_.sectors.write_footer(units_, place, Footer{chain_.newest.place, chain_.newest.first_seq});
    }
    writing_.has_linked = true;
  }

  // Tries each sector that is free, once.
  [[gnu::noinline]] Status::Code append_in_new_sector(Group& group) {
    const Needed oldest = oldest_needed(chain_);
    writing_.blocking_seq = oldest.last_seq;
    if (oldest.sectors_held >= chain_.quota) return Status::full;
    const Sectors& sectors = chain_.sectors;
    const bool is_first = pool_.is_new;
    const uint32_t in_turn =
        is_first ? Claim::place_in(sectors) : pool_.first_choice(chains_, chain_, pool_.last_place);
    if (in_turn == no_place) return sectors.is_answering() ? Status::full : Status::flash_error;
    if (is_first) Claim(sectors).write(units_);

    uint32_t first_place = Pool::oldest_before(in_turn, chains_, chain_);
    // If the oldest is far back, the turn goes there too. Otherwise each sector from now on would take that search.
    const uint32_t back = (in_turn + sectors.sector_count() - first_place) % sectors.sector_count();
    uint32_t turn = pool_.turn_at(back > longest_way_back ? first_place : in_turn, sectors.sector_count());
    if (!is_first && may_be_erased_in_a_loop(first_place)) {
      const uint32_t drawn = pool_.first_choice(chains_, chain_, pool_.random % sectors.sector_count());
      first_place = Pool::oldest_before(drawn, chains_, chain_);
      if (first_place != in_turn) turn = pool_.turn(sectors.sector_count());
    }
    uint32_t place = first_place;
    for (uint32_t tried = 0; place != no_place; place = Pool::choose(chains_, chain_, first_place, tried)) {
      if (tried == sectors.sector_count()) break;  // the first again
      if (try_sector(group, place, turn)) return Status::ok;
      if (is_first) break;
    }
    return Status::flash_error;
  }

  // A supply that fails in each run's first operation would erase the sector whose turn it is for ever. A small write
  // that works shows that this run is not such a one.
  [[gnu::noinline]] bool may_be_erased_in_a_loop(uint32_t place) {
    if (pool_.random == 0) return false;
    EntryWriter entries(chain_.sectors, chain_.newest, chain_.tail, units_, chain_.delivered);
    if (chain_.tail.resume == Resume::after_mount && entries.room() != 0 && entries.resume()) return false;
    SectorHeader header;
    return chain_.sectors.read_header(place, header) != Status::ok;
  }

  [[gnu::noinline]] bool try_sector(Group& group, uint32_t place, uint32_t turn) {
    const Sectors& sectors = chain_.sectors;
    if (place == chain_.top_place && chain_.has_unused_top()) close_for_good();
    chain_.tail.resume = Resume::never;
    const bool is_erased = pool_.erased == place || sectors.erase(sectors.start_of(place));
    if (pool_.erased == place) pool_.erased = no_place;
    if (!is_erased) return false;
    SectorHeader header = next_header(group, place, turn);
    if (writing_.retires) header.attempt |= SectorHeader::retired_bit;
    // Even an attempt that fails can show as the newest sector at the next mount.
    chain_.top_rank = header.rank();
    chain_.top_place = place;
    Tail tail = Tail::at_start_of(header);
    tail.offset = sectors.entries_begin();
    tail.resume = Resume::at_once;
    chain_.bases.forget_sector();
    if (!sectors.write_header(units_, header) || !write(group, header, tail, true)) return false;
    if (writing_.retires) tail.resume = Resume::never;
    chain_.newest = header;
    chain_.tail = tail;
    pool_.note(header);
    pool_.is_new = false;
    link();
    return true;
  }

  // The unused sector that is about to be erased is what tells a mount not to go on in the newest. If the erase is cut,
  // it may vanish, and later come back with an entry.
  void close_for_good() {
    const uint32_t last_slot = chain_.sectors.tally_size() - 1;
    if (!chain_.has_sector() || format1::wrote(chain_.newest) || chain_.tail.ticks > last_slot) return;
    chain_.sectors.tick(units_, chain_.newest.place, last_slot);
    chain_.tail.ticks = static_cast<uint8_t>(last_slot + 1);
  }

  SectorHeader next_header(const Group& group, uint32_t place, uint32_t turn) const {
    const Sectors& sectors = chain_.sectors;
    const SectorHeader& before = chain_.newest;
    const Tail& tail = chain_.tail;
    SectorHeader header = before;  // for the kind and the period, unless there is news of them
    header.stream = chain_.identity.stream;
    header.base = chain_.identity.base;
    header.dropped = chain_.identity.dropped;
    header.device = chain_.identity.device;
    header.magic = header_magic;
    header.version_and_unit = format_version | sectors.unit() << 16;
    header.label = chain_.label;
    const uint32_t least_attempt = tail.ticks == sectors.tally_size() ? uint32_t{attempt_after_closing} : 0;
    const uint64_t rank = larger(uint64_t{before.ordinal + 1} << 32 | least_attempt, chain_.top_rank + 1);
    header.ordinal = static_cast<uint32_t>(rank >> 32);
    header.attempt = static_cast<uint32_t>(rank);
    header.turn = turn;
    header.stamp = word_pair(group.count == 0 ? tail.top_stamp : larger(tail.top_stamp, group.readings->stamp));
    header.first_seq = tail.head + 1;
    header.delivered = chain_.delivered;
    header.torn = tail.torn;
    if (group.count != 0) header.kind = group.readings->kind;
    header.sector_size = sectors.sector_size();
    header.sector_count = sectors.sector_count();
    header.place = place;
    header.previous = chain_.has_sector() ? before.place : no_place;
    // The pace of the last sector, unless a power cut has made a leap of its stamps.
    const uint32_t seqs = header.first_seq - before.first_seq;
    const uint64_t period_ms =
        seqs == 0 ? ~uint64_t{0} : (header.stamp.value() - before.stamp.value() + seqs / 2) / seqs;
    header.set_period_and_drop(period_ms <= max_period_ms ? static_cast<uint32_t>(period_ms) : before.period_ms(),
                               chain_.identity.drop);
    return header;
  }

  Chain& chain_;
  Writing& writing_;
  const Chain* chains_;
  Pool& pool_;
  UnitWriter units_;
};

}  // namespace detail
}  // namespace larder
