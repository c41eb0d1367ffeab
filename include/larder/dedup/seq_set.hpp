// A set of seqs in constant space, as a sorted list of ranges. It is exact while it has `Capacity` ranges or fewer.
// Past that it has to err, and the caller chooses which way: by forgetting seqs, or by gaining some.
#pragma once

#include <stddef.h>

#include "../detail/bytes.hpp"
#include "range.hpp"

namespace larder {
namespace detail {

template <class Seq, size_t Capacity>
class SeqSet {
 public:
  size_t size() const { return size_; }
  const Range<Seq>& operator[](size_t i) const { return ranges_[i]; }

  // The highest seq, or 0 if there is none.
  Seq top() const { return size_ == 0 ? 0 : ranges_[size_ - 1].last; }

  // The index of the first range that ends at or after `seq`, or size() if there is none.
  [[gnu::noinline]] size_t find(Seq seq) const {
    size_t i = 0;
    while (i < size_ && ranges_[i].last < seq) ++i;
    return i;
  }

  bool contains(Range<Seq> range) const {
    const size_t i = find(range.last);
    return i < size_ && ranges_[i].first <= range.first;
  }

  // Without room, forgets the shortest range. It spares the lowest and the highest, as far as it can.
  void add_or_forget(Range<Seq> range) {
    if (range.is_empty()) return;
    size_t at = take_in(range);
    if (size_ == Capacity) {
      size_t shortest = at == size_ || Capacity < 3 ? size_ - 1 : size_ - 2;
      for (size_t i = shortest; i > 0; --i) {
        if (length(i) <= length(shortest)) shortest = i;
      }
      erase(shortest);
      if (shortest < at) --at;
    }
    insert(at, range);
  }

  // Without room, fills the shortest gap.
  void add_or_bridge(Range<Seq> range) {
    if (range.is_empty()) return;
    const size_t at = take_in(range);
    if (size_ < Capacity) return insert(at, range);
    const auto with_new = [&](size_t i) { return i == at ? range : ranges_[i < at ? i : i - 1]; };
    const auto gap_before = [&](size_t i) { return with_new(i).first - with_new(i - 1).last; };
    size_t nearest = 1;
    for (size_t i = 2; i <= size_; ++i) {
      if (gap_before(i) < gap_before(nearest)) nearest = i;
    }
    add_or_forget(Range<Seq>{with_new(nearest - 1).first, with_new(nearest).last});
    add_or_forget(range);
  }

  void remove_above(Seq seq) {
    while (size_ > 0 && ranges_[size_ - 1].first > seq) erase(size_ - 1);
    if (size_ > 0) ranges_[size_ - 1].last = smaller(top(), seq);
  }

 private:
  Seq length(size_t i) const { return ranges_[i].last - ranges_[i].first; }

  static bool ends_well_before(Range<Seq> low, Range<Seq> high) {
    return low.last < high.first && high.first - low.last > 1;
  }

  // Moves all that `range` touches out of the set and into it. Returns the index at which it belongs.
  size_t take_in(Range<Seq>& range) {
    size_t at = 0;
    while (at < size_ && ends_well_before(ranges_[at], range)) ++at;
    while (at < size_ && !ends_well_before(range, ranges_[at])) {
      range = Range<Seq>{smaller(range.first, ranges_[at].first), larger(range.last, ranges_[at].last)};
      erase(at);
    }
    return at;
  }

  void insert(size_t at, Range<Seq> range) {
    for (size_t i = size_++; i > at; --i) ranges_[i] = ranges_[i - 1];
    ranges_[at] = range;
  }

  void erase(size_t at) {
    for (--size_; at < size_; ++at) ranges_[at] = ranges_[at + 1];
    ranges_[size_] = Range<Seq>();
  }

  unsigned size_ = 0;  // a size_t would leave padding on a 64-bit machine
  Range<Seq> ranges_[Capacity] = {};
};

}  // namespace detail
}  // namespace larder
