// What the receiver sends down, on either wire: a receipt, or a time answer.
#pragma once

#include "../dedup/range.hpp"

namespace larder {
namespace detail {

struct Reply {
  static constexpr uint32_t absent = 0xFFFFFFFF;

  uint64_t stream = 0;
  uint64_t token = ~uint64_t{0};
  int64_t now = -1;
  SeqRange range = {absent, absent};
  uint32_t through = absent;
  uint32_t parts = absent;  // the bytes that the receiver has of a reading in parts. A probe's says that it takes them
  bool tells_of_others = false;  // the receiver knows of another, with a database of its own, that will answer too
  bool has_checksum = false;
  bool lacks_shape = false;  // it could not read the batch, and has stored nothing

  bool has_range() const { return range.first != absent && range.last != absent && range.first - 1 <= range.last; }
};

}  // namespace detail
}  // namespace larder
