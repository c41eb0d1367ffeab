// Enters one batch in a store: its readings, its losses, the stream's new `through` and the lane's record.
#pragma once

#include "batch.hpp"
#include "copies.hpp"
#include "lanes.hpp"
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
};

namespace detail {

// Run by run, so that the usual batch costs one change of one span.
inline void fill_runs(Spans& spans, const std::vector<Reading>& readings) {
  Range run;
  for (const Reading& reading : readings) {
    if (reading.seq != run.last + 1) {
      spans.fill(run);
      run.first = reading.seq;
    }
    run.last = reading.seq;
  }
  spans.fill(run);
}

inline Seq settle_spans(Store& store, const Batch& batch, Seq through) {
  Spans spans(store, batch.key);
  fill_runs(spans, batch.readings);
  for (const Rejection& rejection : batch.rejections) {
    store.add_rejection(batch.key, rejection);
    spans.declare_lost({rejection.seq, rejection.seq}, reason_rejected);
  }
  for (const Span& loss : batch.lost) spans.declare_lost(loss.range, loss.reason);
  return spans.advance(through);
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

inline void settle_newest(Store& store, const Stream& stream, Range range, Lane& lane, Settled& settled) {
  const Seq seq = lane.newest.seq;
  if (lane.newest.stream == stream.key.stream && seq >= range.first && seq <= range.last) {
    settled.newest = store.find_reading(stream.key, seq);  // its copy may have brought a better time
    if (settled.newest) lane.newest = as_newest(stream, *settled.newest);
  }
  for (auto reading = settled.stored.rbegin(); reading != settled.stored.rend(); ++reading) {
    if (!is_newer(stream, *reading, lane.newest)) continue;
    lane.newest = as_newest(stream, *reading);
    settled.newest = *reading;
  }
}

}  // namespace detail

// Call inside a transaction that holds the batch's device. All that is known comes from the store, so a restored
// database, or another receiver's work, is taken as it is found. The batch's readings move into the result.
inline Settled settle(Store& store, Batch& batch, UnixMs now, UnixMs sent_since) {
  const std::optional<Stream> known = store.find_stream(batch.key);
  const Stream before = known ? *known : detail::start_stream(store, batch.key);
  Stream stream = detail::hear_stream(store, before, batch.head, now);

  const std::vector<std::size_t> copies = store.insert_readings(batch.key, batch.readings);
  for (const std::size_t copy : copies) detail::absorb_copy(store, stream, batch.readings[copy]);
  for (const Reading& repeat : batch.repeats) detail::absorb_copy(store, stream, repeat);
  stream.through = detail::settle_spans(store, batch, stream.through);
  store.put_stream(stream);

  Settled settled{batch.key, stream.through, detail::without(std::move(batch.readings), copies)};
  settled.duplicates = stream.duplicates - before.duplicates;
  settled.conflicts = stream.conflicts - before.conflicts;
  settled.rejections = static_cast<std::int64_t>(batch.rejections.size());

  Lane lane = store.find_lane(batch.key).value_or(Lane{batch.key.device, batch.key.lane});
  detail::settle_newest(store, stream, batch.range, lane, settled);
  const bool is_report = stream.head > before.head;
  if (is_report) detail::note_report(lane, stream, sent_since);
  if (settled.conflicts != 0) lane.conflict_at = now;
  if (is_report || settled.newest || settled.conflicts != 0) store.put_lane(lane);
  return settled;
}

}  // namespace larder::server
