// Where to look for a base in a journal's newest sector.
//
// A base is the text of one reading, stored twice. Readings of the same shape are stored as their differences from it.
// The sector itself is the record of its bases, but a search of a large one would be slow. So a search covers only a
// stretch of as many readings as a small sector can have, and a new shape beyond that stretch starts another.
#pragma once

#include "entry.hpp"

namespace larder {
namespace detail {

struct Bases {
  static constexpr uint32_t stretch_size = 4096 / min_reading_size;

  Position from;    // where the stretch starts; all zeros at the sector's start
  uint32_t recent;  // the offset of the second copy of the base that was last used, or 0

  [[gnu::noinline]] bool covers(Position at) const { return at.index - from.index < stretch_size; }

  // A reading at this position has a shape for which no base was found. True if another stretch starts there.
  bool note_new_shape(Position at) {
    if (covers(at)) return false;
    *this = Bases{at, 0};
    return true;
  }

  // A base is used through its second copy, since that shows that the first was written whole.
  static bool is_second_copy(const Entry& entry, Position at, uint32_t entries_begin) {
    return entry.form == Form::base && entry.first < at.offset - entries_begin;
  }
};

}  // namespace detail
}  // namespace larder
