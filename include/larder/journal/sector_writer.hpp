// Starts a journal's next sector: chooses it, erases it, writes its header, and links it to the one before.
#pragma once

#include "claim.hpp"
#include "entry_writer.hpp"
#include "next_sector.hpp"

namespace larder {
namespace detail {

class SectorWriter : public EntryWriter {
 protected:
  using EntryWriter::EntryWriter;

  struct Choice {
    uint32_t place;
    uint32_t first;  // the place that was chosen first
    uint32_t tried;  // of those after the last turn
  };

  // Returns ok, full or flash_error.
  [[gnu::noinline]] Status::Code choose(Choice& choice) {
    Chain& taker = chain();
    const Pool& pool = *taker.pool;
    const Needed oldest = oldest_needed(taker);
    taker.blocking_seq = oldest.last_seq;
    if (oldest.sectors_held >= taker.quota) return Status::full;
    const uint32_t in_turn = pool.is_new ? claim() : next_in_turn(taker);
    if (in_turn == no_place) return pool.is_answering() ? Status::full : Status::flash_error;
    choice.first = choice.place =
        pool.is_new ? in_turn : best_free(taker, in_turn, may_be_in_a_loop() ? pool.random : 0);
    choice.tried = 0;
    return Status::ok;
  }

  // After the last has failed. In a blank region only the claimed sector may be used.
  bool choose_another(Choice& choice) const {
    if (chain().pool->is_new) return false;
    do {
      choice.place = next_free(chain(), chain().pool->last_place, choice.tried);
    } while (choice.place == choice.first);
    return choice.place != no_place;
  }

  // Closes the newest sector, and erases the one at `place`.
  bool clear(uint32_t place) {
    Chain& taker = chain();
    if (place == taker.top_place && taker.has_unused_top()) close_for_good();
    taker.tail.resume = Resume::never;
    if (taker.pool->erased != place) return taker.pool->erase_to_take(place);
    taker.pool->erased = no_place;
    return true;
  }

  // After clear(). That sector is then the chain's newest, whether or not this fails. `first` is null for a mark.
  [[gnu::noinline]] bool write_header(uint32_t place, const Reading* first) {
    Chain& taker = chain();
    SectorHeader header;
    fill_in(header, place, first);
    // Even an attempt that fails can show as the newest sector at the next mount.
    taker.top_rank = header.rank();
    taker.top_place = place;
    taker.begin_at(header);
    taker.tail.resume = Resume::at_once;
    header.encode();
    const uint32_t start = sectors().start_of(place);
    return write_at(start, &header, sizeof header) &&
           write_at(start + sectors().entries_begin() / 2, &header, sizeof header);
  }

  // Once the newest sector has an entry: links each sector before it that a cut has left without a footer. A footer
  // that fails costs a search, unless that sector is destroyed.
  [[gnu::noinline]] void write_footers() {
    chain().has_linked = true;
    for (Sector sector = chain().newest;;) {
      uint32_t words[] = {sector.place, sector.first_seq, 0};
      const uint32_t ordinal = sector.ordinal;
      if (!chain().read_own(sector.previous, sector) || sector.ordinal >= ordinal || format1::wrote(sector) ||
          sectors().has_footer(sector.place))
        return;
      convert_words(words, sizeof words);
      seal(words, footer_magic, sizeof words);
      write_at(sectors().slot_of(sector.place, sectors().tally_size()), words, sizeof words);
    }
  }

 private:
  // Of an attempt that follows the erase of an unused sector, which may not have erased it for good.
  static constexpr uint32_t attempt_after_closing = 0x10000;

  // Returns the place that is claimed.
  uint32_t claim() {
    const uint32_t place = claimed_place(sectors());
    chain().pool->turn = sectors().sector_count() + place - 1;  // so each lap starts with the region's first sector
    uint32_t flag = footer_magic;
    convert_words(&flag, sizeof flag);
    for (uint32_t left = 2; left > 0; --left)
      write_at(sectors().start_of(place) - left * claim_flag_size(sectors()), &flag, sizeof flag);
    return place;
  }

  // A supply that fails in each run's first operation would erase the same sector for ever. A small write
  // that works shows that this run is not such a one. It also keeps a newest sector that holds only remains from
  // reading blank later, when the one before it is gone.
  bool may_be_in_a_loop() { return chain().pool->random != 0 && !make_way(1); }

  // The unused sector that is about to be erased is what tells a mount not to go on in the newest. If the erase is cut,
  // it may vanish, and later come back with an entry.
  void close_for_good() {
    const uint32_t slots = sectors().tally_size();
    if (!chain().has_sector() || format1::wrote(chain().newest) || chain().tail.ticks >= slots) return;
    tick(slots - 1);
    chain().tail.ticks = static_cast<uint8_t>(slots);
  }

  void fill_in(SectorHeader& header, uint32_t place, const Reading* first) const {
    const Chain& taker = chain();
    const Sector& before = taker.newest;
    const uint32_t least_attempt = taker.tail.ticks == sectors().tally_size() ? uint32_t{attempt_after_closing} : 0;
    const uint64_t rank = larger(uint64_t{before.ordinal + 1} << 32 | least_attempt, taker.top_rank + 1);
    const uint64_t stamp = first == nullptr ? taker.top_stamp : larger(taker.top_stamp, first->stamp);
    header.magic = header_magic;
    header.version_and_unit = format_version | sectors().unit() << 16;
    header.label = taker.label;
    header.ordinal = static_cast<uint32_t>(rank >> 32);
    header.turn = taker.pool->turn;
    header.attempt = static_cast<uint32_t>(rank) | (taker.retires ? uint32_t{SectorHeader::retired_bit} : 0);
    header.stream = taker.identity.stream;
    header.stamp = word_pair(stamp);
    header.first_seq = taker.tail.head + 1;
    header.delivered = taker.delivered;
    header.torn = taker.tail.torn;
    header.kind = first == nullptr ? before.kind : first->kind;
    header.sector_size = sectors().sector_size();
    header.sector_count = sectors().sector_count();
    header.place = place;
    header.previous = taker.has_sector() ? before.place : no_place;
    header.period_and_drop = period_ms(stamp) | static_cast<uint32_t>(taker.identity.drop) << period_bits;
    header.dropped = taker.identity.dropped;
    header.device = taker.identity.device;
    header.base = taker.identity.base;
  }

  // The pace of the last sector, unless a power cut has made a leap of its stamps.
  uint32_t period_ms(uint64_t stamp) const {
    const Sector& before = chain().newest;
    const uint32_t seqs = chain().next_index();
    const uint64_t mean_ms = seqs == 0 ? ~uint64_t{0} : (stamp - before.stamp.value() + seqs / 2) / seqs;
    return mean_ms <= max_period_ms ? static_cast<uint32_t>(mean_ms) : before.period_ms;
  }
};

}  // namespace detail
}  // namespace larder
