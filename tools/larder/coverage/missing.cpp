#include "coverage/missing.hpp"

#include <tuple>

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
  if (gap.after.seq == 0) {
    const bool has_next_journal = gap.after.ts != 0 && gap.after.ts >= gap.before.ts;
    return std::max(has_next_journal ? std::min(told_at, gap.after.ts) : told_at, gap.before.ts);
  }
  // A message cannot be older than the reading before it, unless the two clocks disagree.
  return told_at < gap.before.ts ? gap.after.ts : std::min(told_at, gap.after.ts);
}

// Times that a caller gave may run backwards.
Hole hole_between(server::UnixMs one, server::UnixMs other, std::string_view why) {
  return {std::min(one, other), std::max(one, other), std::string(why)};
}

Hole hole_of_gap(SeqGap gap, const std::vector<server::Lane>& lanes) {
  // A time that is later than the next reading's says nothing of where the gap starts.
  if (gap.after.seq != 0 && gap.before.ts > gap.after.ts) gap.before = {};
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

// Ends a hole at the pruned time if the reading after it was pruned. Give it each gap's hole, from the last to the
// first, and then the refusals.
class PrunedEnds {
 public:
  PrunedEnds(Snapshot& snapshot, const DeviceStatus& status) : snapshot_(snapshot), status_(status) {}

  void cut(Hole& hole, server::Seq last_seq) {
    if (status_.tally.pruned == 0) return;
    server::Seq next = last_seq + 1;
    const auto gap = gaps_.lower_bound({hole.lane, hole.stream, next});
    if (gap != gaps_.end() && gap->first == Place{hole.lane, hole.stream, gap->second.last} &&
        gap->second.first <= next)
      next = gap->second.next_reading;
    if (hole.seqs.size() != 0) gaps_[{hole.lane, hole.stream, last_seq}] = {hole.seqs.first, last_seq, next};
    snapshot_.query(
        "SELECT pruned_before FROM streams WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND pruned <> 0 AND head >= "
        "?4 AND NOT EXISTS (SELECT 1 FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND seq = ?4)",
        {status_.device.id, hole.lane, hole.stream, next}, [&hole](const sql::Row& row) {
          hole.to = std::min(hole.to, row.integer(0));
          if (hole.from >= hole.to) hole.from = 0;
        });
  }

 private:
  using Place = std::tuple<std::string, std::string, server::Seq>;
  struct Gap {
    server::Seq first = 0;
    server::Seq last = 0;
    server::Seq next_reading = 0;  // the first seq after it that is in no gap
  };

  Snapshot& snapshot_;
  const DeviceStatus& status_;
  std::map<Place, Gap> gaps_;  // by lane, stream and last seq
};

}  // namespace

std::vector<Hole> read_missing(Snapshot& snapshot, const DeviceStatus& status) {
  std::vector<Hole> holes;
  const std::string& id = status.device.id;
  if (status.gaps != 0) {
    scan_dated_gaps(snapshot, id, [&](const SeqGap& gap) { holes.push_back(hole_of_gap(gap, status.lanes)); });
  }
  PrunedEnds pruned_ends(snapshot, status);
  for (auto hole = holes.rbegin(); hole != holes.rend(); ++hole) pruned_ends.cut(*hole, hole->seqs.last);
  std::vector<std::pair<Hole, server::Seq>> refusals;
  if (!status.refusals.empty()) {
    snapshot.query("SELECT lane, stream, from_ts, to_ts, count, cause, until_seq FROM timed_refusals WHERE device = ?1",
                   {id},
                   [&refusals](const sql::Row& row) { refusals.emplace_back(hole_of_refusal(row), row.integer(6)); });
  }
  for (auto& [hole, until_seq] : refusals) {
    pruned_ends.cut(hole, until_seq);
    holes.push_back(std::move(hole));
  }
  return holes;
}

}  // namespace larder::cli
