#include "import/stream_import.hpp"

#include <algorithm>
#include <larder/server/batch_parser.hpp>
#include <optional>
#include <utility>

#include "export/times.hpp"

namespace larder::cli {

StreamImport::StreamImport(server::Store& store, server::StreamKey key, server::Seq head, server::Seq delivered,
                           std::string child_key)
    : store_(store), key_(std::move(key)), delivered_(delivered), child_key_(std::move(child_key)) {
  server::Transaction transaction(store_);
  store_.prepare({{key_.device}, {{key_, server::Range()}}});
  store_.put_device(store_.hold_device(key_.device));
  const std::optional<server::Lane> old_lane = store_.find_lane(key_);
  if (child_key_.empty() && old_lane) child_key_ = old_lane->child_key;
  server::Batch empty;
  empty.key = key_;
  empty.head = head;
  settle_unheard(empty);
  // The new seqs of a replaced stream count as abandoned until their batches follow. That is no loss to warn of.
  if (std::optional<server::Lane> lane = store_.find_lane(key_)) {
    lane->lost_at = old_lane ? old_lane->lost_at : 0;
    store_.put_lane(*lane);
  }
  transaction.commit();
}

void StreamImport::add_batch(const std::string& json) {
  // Parsed before the transaction, which leaves a receiver time to take its turn.
  server::Batch batch = server::parse_batch({server::Topic::Kind::data, key_.device, key_.lane}, json, wall_clock_ms());
  batch.child_key = child_key_;
  batch.clock = clock_;
  clock_.points.clear();
  const auto offered = static_cast<std::int64_t>(batch.readings.size());
  server::Transaction transaction(store_);
  store_.prepare({{key_.device}, {{key_, batch.range}}});
  store_.hold_device(key_.device);
  drop_receipted_copies(batch);
  const server::Settled settled = settle_unheard(batch);
  transaction.commit();

  const auto stored = static_cast<std::int64_t>(settled.stored.size());
  counts_.stored += stored;
  counts_.undated += std::count_if(settled.stored.begin(), settled.stored.end(), [](const server::Reading& reading) {
    return reading.time_quality == server::TimeQuality::received;
  });
  counts_.conflicts += settled.conflicts;
  counts_.known += offered - stored - settled.conflicts;
}

void StreamImport::finish_dating() {
  for (server::OwnClock unwatched; !server::keep_up(store_, unwatched).device.empty();) {
  }
}

std::map<std::string, std::int64_t> StreamImport::missing() {
  std::map<std::string, std::int64_t> by_reason;
  const server::Transaction only_read(store_);
  store_.hold_device(key_.device);
  const server::Seq head = find_or_add_stream().head;
  for (std::optional<server::Span> span = store_.next_span(key_, 1); span && span->range.first <= head;
       span = store_.next_span(key_, span->range.last + 1)) {
    const server::Range issued{span->range.first, std::min(span->range.last, head)};
    by_reason[span->awaited() ? "pending" : span->reason] += issued.size();
  }
  return by_reason;
}

// To a receiver, a new stream means a new journal, and the lane's present stream is abandoned. A dump may be of any
// age, so its stream gets the lane only if no other has it.
server::Stream StreamImport::find_or_add_stream() {
  if (std::optional<server::Stream> known = store_.find_stream(key_)) return std::move(*known);
  server::Stream stream{key_};
  stream.current = !store_.find_current_stream(key_);
  store_.put_stream(stream);
  server::LaneSummary unchanged;
  server::detail::Spans(store_, key_, unchanged).await_all();
  return stream;
}

// A device sends a receipted reading again only to a database that lacks it, and so do we. The dump may have lost the
// sync points of such a reading, and a struct with another time would be taken for a conflict.
void StreamImport::drop_receipted_copies(server::Batch& batch) {
  std::optional<server::Span> lacking;
  const auto is_receipted_copy = [&](const server::Reading& reading) {
    if (reading.seq > delivered_) return false;
    if (!lacking || lacking->range.last < reading.seq) lacking = store_.next_span(key_, reading.seq);
    return !lacking || reading.seq < lacking->range.first;
  };
  batch.readings.erase(std::remove_if(batch.readings.begin(), batch.readings.end(), is_receipted_copy),
                       batch.readings.end());
}

// A replaced stream that goes on speaking takes its lane back. So the stream's `returned_at` is hidden from settle(),
// and afterwards the stream looks as if it had not spoken, nor sent anything twice.
server::Settled StreamImport::settle_unheard(server::Batch& batch) {
  server::Stream stream = find_or_add_stream();
  const server::UnixMs last_heard = stream.last_heard;
  const std::int64_t duplicates = stream.duplicates;
  const server::UnixMs returned_at = std::exchange(stream.returned_at, 0);
  store_.put_stream(stream);

  server::Settled settled = server::settle(store_, batch, wall_clock_ms(), /*sent_since=*/0);

  stream = find_or_add_stream();
  stream.last_heard = last_heard;
  stream.returned_at = returned_at;
  stream.duplicates = duplicates;
  store_.put_stream(stream);
  return settled;
}

}  // namespace larder::cli
