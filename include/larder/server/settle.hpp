// Enters one batch in a store: its readings, its losses, the stream's new `through` and the lane's record.
#pragma once

#include "batch.hpp"
#include "child_name.hpp"
#include "clocks.hpp"
#include "copies.hpp"
#include "dating/upkeep.hpp"
#include "lanes.hpp"
#include "pruned.hpp"
#include "succession.hpp"

namespace larder::server {

// What a batch changed.
struct Settled {
  StreamKey key;
  Seq through = 0;
  std::vector<Reading> stored{};  // those that were new; seqs ascend
  // The lane's newest reading as it is stored, if the batch held it. A resend gives it again, as the receiver that
  // stored it may have died before telling anyone.
  std::optional<Reading> newest{};
  std::int64_t duplicates = 0;
  std::int64_t conflicts = 0;
  std::int64_t rejections = 0;
  std::int64_t clock_offset_ms = 0;  // as in Device, if the batch shows that the clocks disagree
  std::size_t fetched_bytes = 0;     // of stored readings, which a batch of any size can name
  std::size_t redated = 0;           // stored readings, of any of the device's lanes, that its points gave other times
  bool has_left_stale = false;       // it may give more of those other times: see keep_up()
};

namespace detail {

// Run by run, so that the usual batch costs one change of one span.
template <typename Record, typename Visit>
void for_each_run(const std::vector<Record>& records, const Visit& visit) {
  Range run;
  for (const Record& record : records) {
    if (record.seq != run.last + 1) {
      visit(run);
      run.first = record.seq;
    }
    run.last = record.seq;
  }
  visit(run);
}

// True if the lane has a new `child_key`.
inline bool name_children(Batch& batch, Lane& lane) {
  if (batch.child_key.empty()) return false;
  const ChildKeys keys(batch.child_key);
  for (Reading& reading : batch.readings) reading.child = keys.name_in(reading.payload);
  for (Reading& repeat : batch.repeats) repeat.child = keys.name_in(repeat.payload);
  return std::exchange(lane.child_key, batch.child_key) != batch.child_key;
}

// Dates the batch's stamped readings, and puts right some of those that are stored. True if that changes `lane`.
inline bool date_readings(Store& store, Batch& batch, UnixMs now, Lane& lane, Settled& settled) {
  constexpr std::size_t most_redated = 256;
  if (!batch.clock) return false;
  std::vector<Reading*> stamped;
  for (std::vector<Reading>* list : {&batch.readings, &batch.repeats}) {
    for (Reading& reading : *list) {
      if (reading.stamp != 0) stamped.push_back(&reading);
    }
  }
  BatchClock& clock = *batch.clock;
  if (clock.sent != 0) clock.points.push_back({clock.sent, now, 0, Source::arrival, clock.tick});
  Redater redater(store, {batch.key.device, clock.id}, most_redated + 2 * stamped.size());
  redater.enter(batch.key, clock.points, stamped);
  settled.redated = redater.redated().size();
  settled.has_left_stale = redater.has_left_work();
  settled.fetched_bytes = redater.fetched_bytes();
  return follow_redated(store, redater.redated(), &lane);
}

// True if a seq is lost that was not before.
inline bool settle_spans(Store& store, const Batch& batch, Stream& stream, LaneSummary& lane, UnixMs now) {
  Spans spans(store, batch.key, lane, now);
  bool lost = false;
  for_each_run(batch.readings, [&](Range run) { spans.fill(run); });
  for (const Rejection& rejection : batch.rejections) store.add_rejection(batch.key, rejection);
  for_each_run(batch.rejections, [&](Range run) { lost |= spans.declare_lost(run, reason_rejected); });
  for (const Span& loss : batch.lost) lost |= spans.declare_lost(loss.range, loss.reason);
  stream.through = spans.advance(stream.through);
  return lost;
}

// `copies` are ascending indexes into `readings`.
inline std::vector<Reading> without(std::vector<Reading> readings, const std::vector<std::size_t>& copies) {
  if (copies.empty()) return readings;
  std::vector<Reading> rest;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (!std::binary_search(copies.begin(), copies.end(), i)) rest.push_back(std::move(readings[i]));
  }
  return rest;
}

// `improved` are the stored readings that the batch changed. A new time can make one of them the newest, or show that
// the newest was so only by a wrong time.
inline void settle_newest(Store& store, const Stream& stream, Range range, const std::vector<Reading>& improved,
                          Lane& lane, Settled& settled) {
  const auto consider = [&](const Reading& reading) {
    if (!is_newer(stream, reading, lane.newest)) return;
    lane.newest = as_newest(stream, reading);
    settled.newest = reading;
  };
  const Seq seq = lane.newest.seq;
  if (lane.newest.stream == stream.key.stream && seq >= range.first && seq <= range.last) {
    settled.newest = store.find_reading(stream.key, seq);
    if (settled.newest) lane.newest = as_newest(stream, *settled.newest);
    if (!improved.empty() && seq != stream.head) {
      if (const std::optional<Reading> last = store.find_reading(stream.key, stream.head)) consider(*last);
    }
  }
  std::for_each(improved.rbegin(), improved.rend(), consider);
  std::for_each(settled.stored.rbegin(), settled.stored.rend(), consider);
}

}  // namespace detail

// Call inside a transaction that holds the batch's device. All that is known comes from the store, so a restored
// database, or another receiver's work, is taken as it is found. The batch's readings move into the result.
inline Settled settle(Store& store, Batch& batch, UnixMs now, UnixMs sent_since) {
  Lane lane = store.find_lane(batch.key).value_or(Lane{batch.key.device, batch.key.lane});
  const LaneSummary old_summary = lane.summary;
  auto [stream, is_report, abandoned] = detail::hear_stream(store, batch.key, batch.head, lane.summary, now);
  Settled settled{batch.key};
  const bool has_new_time = detail::date_readings(store, batch, now, lane, settled);
  settled.clock_offset_ms = detail::clock_offset_in(batch, lane, is_report);
  const Stream before = stream;
  const bool has_new_child_key = detail::name_children(batch, lane);

  detail::absorb_pruned(store, stream, batch.readings);
  detail::absorb_pruned(store, stream, batch.repeats);
  const std::vector<std::size_t> copies = store.insert_readings(batch.key, batch.readings);
  std::vector<Reading> improved;
  std::size_t fetched = 0;
  for (const std::size_t copy : copies) detail::absorb_copy(store, stream, batch.readings[copy], improved, fetched);
  for (const Reading& repeat : batch.repeats) detail::absorb_copy(store, stream, repeat, improved, fetched);
  const bool lost = detail::settle_spans(store, batch, stream, lane.summary, now) || abandoned;
  store.put_stream(stream);
  if (batch.refusal) store.put_refusal(batch.key, *batch.refusal);

  settled.through = stream.through;
  settled.stored = detail::without(std::move(batch.readings), copies);
  settled.duplicates = stream.duplicates - before.duplicates;
  settled.conflicts = stream.conflicts - before.conflicts;
  settled.rejections = static_cast<std::int64_t>(batch.rejections.size());

  add_to_count(lane.summary.conflicts, settled.conflicts);
  detail::settle_newest(store, stream, batch.range, improved, lane, settled);
  settled.fetched_bytes += fetched + (settled.newest ? settled.newest->payload.size() : 0);
  if (is_report) detail::note_report(lane, stream, sent_since);
  if (settled.conflicts != 0) lane.conflict_at = now;
  if (lost) lane.lost_at = now;
  if (is_report || lost || has_new_child_key || has_new_time || settled.newest || lane.summary != old_summary)
    store.put_lane(lane);
  return settled;
}

}  // namespace larder::server
