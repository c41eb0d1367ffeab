// Chooses the sector that a journal gets next, among all of the region's.
//
// The choice goes round the region and takes the first sector that nobody needs. So wear is even over all of it,
// however the journals differ in pace, and delivered readings are overwritten oldest first.
#pragma once

#include "chain.hpp"

namespace larder {
namespace detail {

struct Pool {
  uint32_t laps = 0;                // 0 until the region has a sector
  uint32_t last_place = 0;          // whose turn it last was
  uint32_t erased = no_place;       // in this run, and not used yet
  uint32_t random = 0;              // 0 unless this run may be one of a loop of brown-outs
  uint32_t first_stray = no_place;  // of the sectors that belong to no journal of this firmware
  uint32_t sectors_before = 0;      // in the region, when the newest header was written
  bool has_retired = false;         // a journal that earlier firmware had, with nothing pending
  bool is_new = false;              // the region is blank, and has yet to be claimed

  // The next place from `after` on that `taker` may have, or no_place. `chains` are all that share the region, and
  // `tried` counts the places that have been looked at.
  static uint32_t choose(const Chain* chains, const Chain& taker, uint32_t after, uint32_t& tried) {
    const uint32_t count = taker.sectors.sector_count();
    while (tried < count) {
      const uint32_t place = (after + ++tried) % count;
      if (is_free(place, chains, taker)) return place;
    }
    return no_place;
  }

  // The first that choose() gives, but in the first lap one that has never been used. The taker's unused top comes
  // last, since its header may be the only record of the highest seq and stamp. The last few are left to others.
  [[gnu::noinline]] uint32_t first_choice(const Chain* chains, const Chain& taker, uint32_t after) const {
    const uint32_t owed = sectors_owed(chains, taker);
    uint32_t best = no_place;
    uint32_t free = 0;
    bool is_best = false;
    SectorHeader header;
    for (uint32_t tried = 0, place = 0; !(is_best && free > owed); ++free) {
      if ((place = choose(chains, taker, after, tried)) == no_place) break;
      if (is_best) continue;
      is_best = place != taker.top_place && (laps > 1 || taker.sectors.read_header(place, header) != Status::ok);
      if (is_best || best == no_place || best == taker.top_place) best = place;
    }
    if (free > owed) return best;
    const uint32_t own = taker.has_unused_top() ? taker.top_place : taker.newest.previous;
    return taker.has_sector() && is_free(own, chains, taker) ? own : no_place;
  }

  // What to take in place of a free sector, so that a journal's readings go in order: the oldest of that journal's
  // sectors that is free.
  [[gnu::noinline]] static uint32_t oldest_before(uint32_t place, const Chain* chains, const Chain& taker) {
    SectorHeader header;
    if (taker.sectors.read_header(place, header) != Status::ok) return place;
    uint32_t oldest = place;
    while (step_back(taker.sectors, header)) oldest = header.place;
    return oldest == place || is_free(oldest, chains, taker) ? oldest : place;
  }

  // For the header of a sector that is taken when it is the turn of `place`.
  uint32_t turn_at(uint32_t place, uint32_t sector_count) const {
    return (laps + (laps == 0 || place <= last_place ? 1 : 0)) * sector_count + place;
  }

  void note(const SectorHeader& header) {
    if (header.sector_count == 0 || header.turn <= turn(header.sector_count)) return;
    sectors_before = header.sector_count;
    laps = header.turn / header.sector_count;
    last_place = header.turn % header.sector_count;
  }

  // Of the newest header, or 0.
  uint32_t turn(uint32_t sector_count) const { return laps * sector_count + last_place; }

  [[gnu::noinline]] static bool is_free(uint32_t place, const Chain* chains, const Chain& taker) {
    const Sectors& sectors = taker.sectors;
    for (const Chain* chain = chains; chain != nullptr; chain = chain->next) {
      if (!chain->has_sector()) continue;
      if (place == chain->newest.place || (chain != &taker && place == chain->top_place)) return false;
    }
    SectorHeader header;
    const uint32_t failures = sectors.read_failures();
    // A header that cannot be read counts as none only if the chip answers, and it then fails again.
    bool has_header = sectors.read_header(place, header) == Status::ok;
    if (!has_header && sectors.read_failures() != failures) {
      if (!sectors.is_answering()) return false;
      has_header = sectors.read_header(place, header) == Status::ok;
    }
    if (!has_header) return place < sectors.sector_count();  // a header may name one from before the region shrank
    const Chain* const owner = owner_of(chains, header.label);
    if (owner == nullptr) return is_stray_delivered(sectors, header);
    // Another journal keeps a neighbour of its newest, from which a mount learns that a destroyed newest existed.
    const bool is_kept = owner != &taker && place == owner->newest.previous && !owner->has_unused_top();
    return !is_kept && is_done_with(*owner, header);
  }

 private:
  // A journal with a single sector could never write again once that is full, not even that it gives up its readings.
  static bool has_spare(const Chain& chain) {
    SectorHeader header;
    return chain.has_unused_top() || chain.read_own(chain.newest.previous, header);
  }

  // Among those that lack one, only the first of the list, which is a node's clock, comes before the taker.
  [[gnu::noinline]] static uint32_t sectors_owed(const Chain* chains, const Chain& taker) {
    const bool is_in_need = taker.has_sector() && !has_spare(taker);
    uint32_t owed = taker.has_sector() ? 0 : 1;
    for (const Chain* chain = chains; chain != nullptr; chain = is_in_need ? nullptr : chain->next)
      owed += chain != &taker && chain->has_sector() && !has_spare(*chain) ? 1U : 0U;
    return owed;
  }

  // Reads the header of the sector before. False if that sector has been reused, or this one never was used.
  static bool step_back(const Sectors& sectors, SectorHeader& header) {
    const uint32_t label = header.label;
    const uint32_t ordinal = header.ordinal;
    return sectors.has_entries(header) && sectors.read_header(header.previous, header) == Status::ok &&
           header.label == label && header.ordinal + 1 == ordinal;
  }

  [[gnu::noinline]] static bool is_done_with(const Chain& owner, const SectorHeader& header) {
    const uint32_t failures = owner.sectors.read_failures();
    if (!owner.has_sector() ||
        owner.newest.ordinal - header.ordinal - 1 >= Chain::oldest_kin(owner.sectors.sector_count()) ||
        !owner.sectors.has_entries(header))
      return true;
    const uint32_t given_up = owner.given_up();
    if (given_up + 1 >= owner.newest.first_seq) return true;
    // One that holds only marks is not needed, once all before it have gone.
    if (header.first_seq > given_up + 1 &&
        (format1::wrote(header) || owner.sectors.read_footer(header.place).next_seq > header.first_seq)) {
      return false;
    }
    Stretch needed;
    owner.locate_from(given_up + 1, needed);
    // Reads that failed may have hidden this very sector.
    if (owner.sectors.read_failures() != failures) owner.locate_from(given_up + 1, needed);
    return header.rank() < needed.header.rank() && owner.sectors.is_answering();
  }

  static bool is_stray_delivered(const Sectors& sectors, SectorHeader& header) {
    const uint32_t label = header.label;
    const uint32_t ordinal = header.ordinal;
    const uint32_t next = format1::wrote(header) ? header.place + 1 : sectors.read_footer(header.place).next_place;
    return sectors.read_header(next, header) == Status::ok && header.label == label && header.ordinal == ordinal + 1 &&
           header.delivered + 1 == header.first_seq && sectors.has_entries(header);
  }
};

}  // namespace detail
}  // namespace larder
