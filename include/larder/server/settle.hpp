// Enters one batch in a store: its readings, its losses and the stream's new `through`.
#pragma once

#include "batch.hpp"
#include "copies.hpp"
#include "succession.hpp"

namespace larder::server {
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

}  // namespace detail

// Call inside a transaction. Returns the stream as it now stands. All that is known comes from the store, so a
// restored database, or another receiver's work, is taken as it is found.
inline Stream settle(Store& store, const Batch& batch, UnixMs now) {
  store.lock_lane(batch.key);
  Stream stream = detail::hear_stream(store, batch.key, batch.head, now);

  for (const std::size_t taken : store.insert_readings(batch.key, batch.readings)) {
    detail::absorb_copy(store, stream, batch.readings[taken]);
  }
  for (const Reading& repeat : batch.repeats) detail::absorb_copy(store, stream, repeat);

  detail::Spans spans(store, batch.key);
  detail::fill_runs(spans, batch.readings);
  for (const Rejection& rejection : batch.rejections) {
    store.add_rejection(batch.key, rejection);
    spans.declare_lost({rejection.seq, rejection.seq}, reason_rejected);
  }
  for (const Span& loss : batch.lost) spans.declare_lost(loss.range, loss.reason);

  stream.through = spans.advance(stream.through);
  store.put_stream(stream);
  return stream;
}

}  // namespace larder::server
