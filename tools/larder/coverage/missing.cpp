#include "coverage/missing.hpp"

#include "status/gaps.hpp"

namespace larder::cli {
namespace {

// The latest time at which a gap's readings can have been taken: before the next stored one, and before the message
// that told of them. Where the database has no time for that message, it was no later than the stream's last batch,
// nor for a loss than the lane's last declared one.
server::UnixMs end_of_gap(const SeqGap& gap, const std::vector<server::Lane>& lanes) {
  server::UnixMs told_at = gap.stream_heard_at;
  for (const server::Lane& lane : lanes) {
    const bool has_declared_it = lane.name == gap.key.lane && !gap.span.awaited() && lane.lost_at != 0;
    if (has_declared_it) told_at = std::min(told_at, lane.lost_at);
  }
  if (gap.span.declared_at != 0) told_at = std::min(told_at, gap.span.declared_at);
  if (gap.after.seq == 0) return std::max(told_at, gap.before.ts);
  // A message cannot be older than the reading before it, unless the two clocks disagree.
  return told_at < gap.before.ts ? gap.after.ts : std::min(told_at, gap.after.ts);
}

// Times that a caller gave may run backwards.
Hole hole_between(server::UnixMs one, server::UnixMs other, std::string_view why) {
  return {std::min(one, other), std::max(one, other), std::string(why)};
}

Hole hole_of_gap(const SeqGap& gap, const std::vector<server::Lane>& lanes) {
  Hole hole = hole_between(gap.before.ts, end_of_gap(gap, lanes), gap.span.awaited() ? why_pending : gap.span.reason);
  hole.count = gap.span.range.size();
  hole.lane = gap.key.lane;
  hole.stream = gap.key.stream;
  hole.seqs = gap.span.range;
  hole.next_seq = gap.after.seq;
  return hole;
}

Hole hole_of_refusal(const sql::Row& row) {
  Hole hole = hole_between(row.integer(2), row.integer(3), why_refused);
  hole.count = row.integer(4);
  hole.lane = row.text(0);
  hole.stream = row.text(1);
  hole.cause = row.text(5);
  return hole;
}

}  // namespace

std::vector<Hole> read_missing(Snapshot& snapshot, const DeviceStatus& status) {
  std::vector<Hole> holes;
  const std::string& id = status.device.id;
  if (status.gaps != 0) {
    scan_gaps(snapshot, id, [&](const SeqGap& gap) { holes.push_back(hole_of_gap(gap, status.lanes)); });
  }
  if (!status.refusals.empty()) {
    snapshot.query("SELECT lane, stream, from_ts, to_ts, count, cause FROM timed_refusals WHERE device = ?1", {id},
                   [&holes](const sql::Row& row) { holes.push_back(hole_of_refusal(row)); });
  }
  return holes;
}

}  // namespace larder::cli
