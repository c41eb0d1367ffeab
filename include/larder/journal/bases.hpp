// Knows which shapes the newest sector has a base for, and which it has seen without one.
//
// A base is the text of one reading, stored twice. Readings of the same shape are stored as their differences from it.
#pragma once

#include "sector_scanner.hpp"

namespace larder {
namespace detail {

struct Base {
  uint32_t id;           // how far its first copy is from the sector's first entry
  Position second_copy;  // at offset 0 if there is no base
  uint16_t shape;
  uint16_t seen;  // without a base: how many readings of this shape the sector has
};

// The sector itself is the record. This holds the last two, to spare most searches.
class Bases {
 public:
  void forget_sector() { recent_[0] = recent_[1] = Base(); }

  // A base is used only once its second copy is there, since that shows that the first was written whole.
  void note(const Entry& entry, uint32_t entries_begin) {
    if (entry.head.form == Form::base && entry.first + entries_begin < entry.at.offset)
      add(Base{static_cast<uint32_t>(entry.first), entry.at, shape_in(entry.second), 0});
  }

  void add(const Base& base) {
    if (recent_[0].shape != base.shape) recent_[1] = recent_[0];
    recent_[0] = base;
  }

  // The entries end at `end`.
  [[gnu::noinline]] Base find(uint16_t shape, const Sectors& sectors, const SectorHeader& header, uint32_t end) {
    for (const Base& base : recent_) {
      if (base.shape == shape) return base;
    }
    Base found = Base();
    SectorScanner scanner(sectors, header);
    for (Entry entry; scanner.position().offset < end && (scanner.skim(entry) || scanner.next(entry));) {
      if ((entry.head.form != Form::base && entry.head.form != Form::with_shape) || shape_in(entry.second) != shape)
        continue;
      ++found.seen;
      note(entry, sectors.entries_begin());
    }
    return recent_[0].shape == shape ? recent_[0] : found;
  }

 private:
  Base recent_[2] = {};
};

}  // namespace detail
}  // namespace larder
