// Finds the sectors that no journal needs, and whether a journal may have another.
#pragma once

#include "chain.hpp"

namespace larder {
namespace detail {

// The journal's oldest sector that has pending readings.
struct Needed {
  uint32_t sectors_held;  // from that one to the newest
  uint32_t last_seq;      // in it; 0 if it is the newest
};

[[gnu::noinline]] inline Needed oldest_needed(const Chain& chain) {
  if (!chain.has_sector()) return Needed{0, 0};
  Stretch oldest;
  chain.locate_from(chain.given_up() + 1, oldest);
  chain.needed_place = oldest.sector.place;
  if (oldest.sector.place == chain.newest.place) return Needed{1, 0};
  return Needed{chain.newest.ordinal - oldest.sector.ordinal + 1, oldest.end_seq - 1};
}

// Whether its journal no longer needs the sector in `stretch`, which this overwrites.
inline bool is_done_with(const Chain& owner, Stretch& stretch) {
  const Pool& pool = *owner.pool;
  Sector& sector = stretch.sector;
  const uint32_t failures = pool.read_failures();
  const uint32_t first_needed = owner.given_up() + 1;
  if (!owner.has_sector() || first_needed >= owner.newest.first_seq ||
      owner.newest.ordinal - sector.ordinal - 1 >= Chain::oldest_kin(pool.sector_count()) || !pool.has_entries(sector))
    return true;
  // One that holds only marks is not needed, once all before it have gone.
  if (sector.first_seq > first_needed &&
      (format1::wrote(sector) || pool.read_footer(sector.place).next_seq > sector.first_seq)) {
    return false;
  }
  // Nor is a failed attempt: the footer before it leads to a later one.
  const uint64_t rank = sector.rank();
  if (pool.step_back(sector) && pool.step_on(sector) && sector.rank() > rank) return true;
  owner.locate_from(first_needed, stretch);
  // Reads that failed may have hidden this very sector.
  if (pool.read_failures() != failures) owner.locate_from(first_needed, stretch);
  return rank < stretch.sector.rank() && pool.is_answering();
}

[[gnu::noinline]] inline bool is_free(const Chain& taker, uint32_t place) {
  const Pool& pool = *taker.pool;
  for (const Chain* chain = pool.chains; chain != nullptr; chain = chain->next) {
    if (!chain->has_sector()) continue;
    if (place == chain->newest.place || (chain != &taker && place == chain->top_place)) return false;
  }
  Stretch stretch;
  Sector& sector = stretch.sector;
  const uint32_t failures = pool.read_failures();
  // A header that cannot be read counts as none only if the chip answers, and it then fails again.
  bool has_header = pool.read_sector(place, sector);
  if (!has_header && pool.read_failures() != failures) {
    if (!pool.is_answering()) return false;
    has_header = pool.read_sector(place, sector);
  }
  if (!has_header) return place < pool.sector_count();  // a header may name one from before the region shrank
  const Chain* const owner = owner_of(pool, sector.label);
  // Of a journal that this firmware lacks, only the next sector can say that this one was delivered.
  if (owner == nullptr) return pool.step_on(sector) && sector.starts_drained && pool.has_entries(sector);
  // Another journal keeps a neighbour of its newest, from which a mount learns that a destroyed newest existed.
  const bool is_kept = owner != &taker && place == owner->newest.previous && !owner->has_unused_top();
  return !is_kept && is_done_with(*owner, stretch);
}

// The next place beyond `after` that `taker` may have, or no_place. `tried` counts the places that have been looked at.
inline uint32_t next_free(const Chain& taker, uint32_t after, uint32_t& tried) {
  const uint32_t count = taker.pool->sector_count();
  while (tried < count) {
    const uint32_t place = (after + ++tried) % count;
    if (is_free(taker, place)) return place;
  }
  return no_place;
}

// A journal with a single sector could never write again once that is full, not even that it gives up its readings.
[[gnu::noinline]] inline bool lacks_spare(const Chain& chain) {
  Sector sector;
  return chain.has_sector() && !chain.has_unused_top() && !chain.read_own(chain.newest.previous, sector);
}

// Among those that lack one, only the first of the list, which is a node's clock, comes before the taker.
inline uint32_t sectors_owed(const Chain& taker) {
  const bool is_in_need = lacks_spare(taker);
  uint32_t owed = taker.has_sector() ? 0 : 1;
  for (const Chain* chain = taker.pool->chains; chain != nullptr; chain = is_in_need ? nullptr : chain->next)
    owed += chain != &taker && lacks_spare(*chain) ? 1U : 0U;
  return owed;
}

// The first free sector after the one that was last taken. The taker's unused top comes last, since its header may be
// the only record of the highest seq and stamp. The last few are left to others.
[[gnu::noinline]] inline uint32_t next_in_turn(const Chain& taker) {
  const uint32_t owed = sectors_owed(taker);
  uint32_t best = no_place;
  uint32_t free = 0;
  for (uint32_t tried = 0; free <= owed || best == taker.top_place; ++free) {
    const uint32_t place = next_free(taker, taker.pool->last_place, tried);
    if (place == no_place) break;
    if (best == no_place || best == taker.top_place) best = place;
  }
  if (free > owed) return best;
  const uint32_t own = taker.has_unused_top() ? taker.top_place : taker.newest.previous;
  return taker.has_sector() && is_free(taker, own) ? own : no_place;
}

// The free sector whose turn it is, or no_place if the journal cannot have another.
inline uint32_t place_in_turn(const Chain& taker) {
  return oldest_needed(taker).sectors_held >= taker.quota ? no_place : next_in_turn(taker);
}

}  // namespace detail
}  // namespace larder
