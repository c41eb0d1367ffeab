// A region's sectors, the journals that share them, and whose turn it is to be used.
#pragma once

#include "sectors.hpp"

namespace larder {
namespace detail {

struct Chain;

// A mount starts this anew.
struct PoolState {
  bool has_retired = false;         // a journal that earlier firmware had, with nothing pending
  bool is_new = false;              // the region is blank, and has yet to be claimed
  uint32_t laps = 0;                // 0 until the region has a sector
  uint32_t last_place = 0;          // whose turn it last was
  uint32_t erased = no_place;       // in this run, and not used yet
  uint32_t random = 0;              // 0 unless this run may be one of a loop of brown-outs
  uint32_t first_stray = no_place;  // of the sectors that belong to no journal of this firmware
};

struct Pool : Sectors, PoolState {
  Chain* chains = nullptr;  // a list

  // No journal is in it until one joins.
  void start(const FlashRegion& region) {
    use(region);
    forget();
    chains = nullptr;
  }

  void forget() { static_cast<PoolState&>(*this) = PoolState(); }

  // Of the newest header, or 0, in a region of `count` sectors.
  uint32_t turn(uint32_t count) const { return laps * count + last_place; }

  // For the header of a sector that is taken when it is the turn of `place`.
  uint32_t turn_at(uint32_t place) const {
    return (laps + (laps == 0 || place <= last_place ? 1 : 0)) * sector_count() + place;
  }

  // From a header that was written when the region had `count` sectors. True if it is the newest so far.
  bool note_turn(uint32_t its_turn, uint32_t count) {
    if (count == 0 || its_turn <= turn(count)) return false;
    laps = its_turn / count;
    last_place = its_turn % count;
    return true;
  }
};

}  // namespace detail
}  // namespace larder
