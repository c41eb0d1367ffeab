// What the receiver sends down, on either wire: a receipt, or a time answer.
#pragma once

#include "../dedup/range.hpp"

namespace larder {
namespace detail {

// What a receiver says of a batch's `arrives`. In a time answer, any but `unheeded` says that it looks at that key.
enum class Arrival : uint8_t { unheeded, not_in_time, in_time };

struct Reply {
  static constexpr uint32_t absent = 0xFFFFFFFF;

  uint64_t stream = 0;
  uint64_t token = ~uint64_t{0};
  int64_t now = -1;
  SeqRange range = {absent, absent};
  uint32_t through = absent;
  Arrival arrival = Arrival::unheeded;
  bool tells_of_others = false;  // the receiver knows of another, with a database of its own, that will answer too
  bool has_checksum = false;
  bool lacks_shape = false;  // it could not read the batch, and has stored nothing

  bool has_range() const { return range.first != absent && range.last != absent && range.first - 1 <= range.last; }
};

}  // namespace detail
}  // namespace larder
