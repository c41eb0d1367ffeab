// A region's sectors, the journals that share them, and which was taken last.
#pragma once

#include "sectors.hpp"

namespace larder {
namespace detail {

struct Chain;

// A mount starts this anew.
struct PoolState {
  bool has_retired = false;         // a journal that earlier firmware had, with nothing pending
  bool is_new = false;              // the region is blank, and has yet to be claimed
  uint16_t failed = 0;              // a bit for each place, modulo 16, where an erase has failed
  uint32_t turn = 0;                // for the next header, which is then the newest
  uint32_t last_place = 0;          // of the newest header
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

  // Moves the turn on, to a lap after the sector was last taken at least.
  bool erase_to_take(uint32_t place) {
    turn = larger(turn, turn_after(place) + sector_count() - 2) + 1;
    if (erase(start_of(place))) return true;
    failed = static_cast<uint16_t>(failed | 1U << place % 16);
    return false;
  }

  bool may_have_failed(uint32_t place) const { return (failed >> place % 16 & 1) != 0; }

  // So this is about how often the most worn sector has been erased.
  uint32_t laps() const { return turn / sector_count(); }
};

}  // namespace detail
}  // namespace larder
