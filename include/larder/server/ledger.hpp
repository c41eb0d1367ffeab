// The promise in figures: each seq that a device is known to have issued is stored, pending or lost.
#pragma once

#include <algorithm>
#include <map>

#include "store.hpp"

namespace larder::server {

struct Tally {
  std::int64_t stored = 0;
  std::int64_t pending = 0;
  std::int64_t lost = 0;
  std::map<std::string, std::int64_t> lost_by_reason;
  std::int64_t duplicates = 0;
  std::int64_t conflicts = 0;
  UnixMs last_heard = 0;
  std::int64_t pruned = 0;  // they were stored, and are not counted in `stored`

  Tally& operator+=(const Tally& other) {
    add_to_count(stored, other.stored);
    add_to_count(pruned, other.pruned);
    add_to_count(pending, other.pending);
    add_to_count(lost, other.lost);
    for (const auto& [reason, count] : other.lost_by_reason) add_to_count(lost_by_reason[reason], count);
    add_to_count(duplicates, other.duplicates);
    add_to_count(conflicts, other.conflicts);
    last_heard = std::max(last_heard, other.last_heard);
    return *this;
  }
};

struct Ledger {
  std::map<std::string, Tally> devices;
  Tally total;
};

namespace detail {

inline Tally tally_before_spans(const Stream& stream) {
  return {stream.head - stream.pruned.count,
          0,
          0,
          {},
          stream.duplicates,
          stream.conflicts,
          stream.last_heard,
          stream.pruned.count};
}

}  // namespace detail

// Reads spans only, so it takes no longer for a year of readings than for a day. `store` is a Store, or anything
// with its scan().
template <typename Source>
Ledger read_ledger(Source& store) {
  std::map<StreamKey, Tally> streams;
  store.scan([&streams](const Stream& stream, const Span& span) {
    Tally& tally = streams.try_emplace(stream.key, detail::tally_before_spans(stream)).first->second;
    const Seq issued = Range{span.range.first, std::min(span.range.last, stream.head)}.size();
    tally.stored -= issued;
    (span.awaited() ? tally.pending : tally.lost) += issued;
    if (!span.awaited()) tally.lost_by_reason[span.reason] += issued;
  });

  Ledger ledger;
  for (const auto& [key, tally] : streams) {
    ledger.devices[key.device] += tally;
    ledger.total += tally;
  }
  return ledger;
}

}  // namespace larder::server
