// The ranges of issued seqs that have no reading, each placed in time by the stored readings on either side.
#pragma once

#include <functional>

#include "store/snapshot.hpp"

namespace larder::cli {

struct SeqGap {
  server::StreamKey key;
  server::Span span;  // it ends at the stream's head or before
  // The nearest stored readings. A seq of 0 means that there is none.
  struct Neighbour {
    server::Seq seq = 0;
    server::UnixMs ts = 0;
  } before, after;
  server::UnixMs stream_heard_at = 0;  // the stream's last batch
  server::UnixMs pruned_before = 0;    // the stream's pruned readings are older than this; 0 if it has none
};

using GapVisitor = std::function<void(const SeqGap&)>;

// In the order of device, lane, stream and seq. Of all devices if `device` is empty.
void scan_gaps(Snapshot& snapshot, std::string_view device, const GapVisitor& visit);

// The same for one device, but a neighbour's time is that of the most trusted reading near it. A gap that a replaced
// journal left at its end has the time at which the next journal starts as `after.ts`.
void scan_dated_gaps(Snapshot& snapshot, std::string_view device, const GapVisitor& visit);

// Only the pending ones, in any order, without reading past losses or streams. It needs schema 2.
void scan_pending_gaps(Snapshot& snapshot, const GapVisitor& visit);

}  // namespace larder::cli
