// Chooses the sector that a journal gets next, among all of the region's.
//
// It is an empty one, or else the oldest that nobody needs. So wear is even over all of the region, however the
// journals differ in pace, and delivered readings are overwritten oldest first.
#pragma once

#include "free_sectors.hpp"

namespace larder {
namespace detail {

// A slow journal, such as the clock's, stays in one sector for long. So a sector is as old as its end, which is when
// the next was taken. This gives that as turn_after() does.
inline uint32_t last_written(const Pool& pool, uint32_t place) {
  const uint32_t next_place = pool.read_footer(place).next_place;
  return pool.turn_after(next_place != no_place ? next_place : place);
}

// The place of the oldest sector from which an unbroken run of its journal's sectors leads to the one at `place`.
[[gnu::noinline]] inline uint32_t start_of_run(const Pool& pool, uint32_t place) {
  Sector sector;
  for (bool is_read = pool.read_sector(place, sector); is_read; is_read = pool.step_back(sector)) place = sector.place;
  return place;
}

constexpr uint32_t places_to_compare = 64;
constexpr uint32_t sectors_to_wear = 20;

// The best to take of the free sectors from `first` on. That is an empty one if there is any. Otherwise it is the
// oldest, or what leads to that in its journal, however far back.
//
// `random` is 0 unless this erase may be cut at every boot. It then goes to any of several empty sectors. If there are
// few, the oldest may join them, once the region has been filled and as long as that leaves half of its history.
[[gnu::noinline]] inline uint32_t best_free(const Chain& taker, uint32_t first, uint32_t random) {
  const Pool& pool = *taker.pool;
  const uint32_t count = pool.sector_count();
  if (pool.erased != no_place) return pool.erased;
  uint32_t empty = first;
  uint32_t empties = 0;
  uint32_t oldest = first;
  uint32_t since = ~uint32_t{0};
  uint32_t dice = random;
  for (uint32_t step = 0; step < smaller(count, places_to_compare) && empties < sectors_to_wear; ++step) {
    const uint32_t place = (first + step) % count;
    const uint32_t its_since = last_written(pool, place);
    if (its_since >= since || place == taker.top_place || !is_free(taker, place)) continue;
    if (its_since != 0) {
      oldest = place;
      since = its_since;
    } else if (step == 0 || !pool.may_have_failed(place)) {  // a dead one looks empty, and has to wait for its turn
      if (random == 0) return place;
      dice = dice * 69069 + 1;
      if ((dice >> 16) % ++empties == 0) empty = place;  // so all have the same chance in the end
    }
  }
  const bool may_join =
      pool.turn >= 2 * count && since <= pool.turn - count / 2 && empties <= random / 2 % sectors_to_wear;
  if (empties != 0 && !may_join) return empty;
  const uint32_t start = start_of_run(pool, oldest);
  return is_free(taker, start) ? start : oldest;
}

}  // namespace detail
}  // namespace larder
