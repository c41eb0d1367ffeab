// The first half of a mount: one pass over the region's headers finds the newest sector of every journal.
#pragma once

#include "claim.hpp"
#include "pool.hpp"

namespace larder {
namespace detail {

class Survey {
 public:
  // `chains` is a list whose labels and sectors are set.
  Survey(Chain* chains, Pool& pool) : chains_(chains), sectors_(chains->sectors), pool_(pool) {}

  // Sectors that hold something and have no sound header.
  uint32_t spoilt() const { return spoilt_; }

  // Without `is_thorough`, a header is read whole only if its first words say that it may matter. Damage there can hide
  // a newest sector, which then shows as a footer on the one before.
  // Returns ok, blank, foreign, newer_format or other_layout.
  [[gnu::noinline]] Status::Code run(bool is_thorough) {
    for (Chain* chain = chains_; chain != nullptr; chain = chain->next) {
      chain->newest = SectorHeader();
      chain->top_rank = 0;
      chain->top_place = no_place;
    }
    pool_ = Pool();
    spoilt_ = 0;
    has_entries_ = false;
    bool has_header = false;
    // Downwards, since a higher place is most often the newer.
    for (uint32_t place = sectors_.sector_count(); place-- > 0;) {
      if (!is_thorough && !may_matter(place)) continue;
      SectorHeader header;
      const Status::Code status = sectors_.read_header(place, header);
      if (status == Status::foreign) {
        if (!sectors_.is_unused(sectors_.start_of(place), sectors_.entries_begin())) ++spoilt_;
        continue;
      }
      if (status != Status::ok) return status;
      has_header = true;
      take(header);
    }
    if (has_entries_) return Status::ok;
    if (!is_thorough || !Claim(sectors_).is_free()) return has_header ? Status::ok : Status::foreign;
    for (Chain* chain = chains_; chain != nullptr; chain = chain->next) chain->top_rank = 0;
    pool_ = Pool();
    pool_.is_new = true;
    return Status::blank;
  }

  // Whether any sector was found that has entries. If not, a pass that was not thorough says nothing.
  bool has_entries() const { return has_entries_; }

 private:
  bool may_matter(uint32_t place) const {
    uint8_t words[16];  // the version, label, ordinal and turn
    const uint32_t at = sectors_.start_of(place);
    if (!sectors_.read(at + 4, words, sizeof words)) return true;
    if (load32(words) != (format_version | sectors_.unit() << 16))
      return load32(words) != load32(words + 4) || load32(words) != sectors_.erased_value() * uint32_t{0x01010101};
    const Chain* const owner = owner_of(chains_, load32(words + 4));
    return owner == nullptr || load32(words + 8) >= owner->newest.ordinal ||
           load32(words + 12) > pool_.turn(sectors_.sector_count());
  }

  void take(const SectorHeader& header) {
    pool_.note(header);
    Chain* const owner = owner_of(chains_, header.label);
    if (owner == nullptr && !header.is_retired()) pool_.first_stray = header.place;
    pool_.has_retired |= header.is_retired();
    const bool is_newest = owner != nullptr && header.rank() > owner->newest.rank();
    if ((is_newest || !has_entries_) && sectors_.has_entries(header)) {
      has_entries_ = true;
      if (is_newest) owner->newest = header;
    }
    if (owner != nullptr && header.rank() > owner->top_rank) {
      owner->top_rank = header.rank();
      owner->top_place = header.place;
    }
  }

  Chain* chains_;
  const Sectors& sectors_;
  Pool& pool_;
  uint32_t spoilt_ = 0;
  bool has_entries_ = false;
};

}  // namespace detail
}  // namespace larder
