// Which of a lane's streams the device still has. The gaps of all the others are abandoned.
//
// Stream ids are random, so order of arrival is the only evidence, and a broker's queue can upset it. A stream never
// seen before takes the lane. One seen before is a late delivery, unless it goes on speaking while its successor
// stays silent: then the successor was the late one, or the old journal was put back.
#pragma once

#include "spans.hpp"

namespace larder::server {

// Longer than any burst of queued batches takes to arrive.
inline constexpr UnixMs comeback_ms = 600'000;

namespace detail {

inline void take_lane(Store& store, Stream& stream) {
  if (std::optional<Stream> old = store.find_current_stream(stream.key)) {
    old->current = false;
    store.put_stream(*old);
    Spans(store, old->key).abandon({old->through + 1, old->head});
  }
  stream.current = true;
  stream.returned_at = 0;
}

inline Stream start_stream(Store& store, const StreamKey& key) {
  Stream stream{key};
  take_lane(store, stream);
  store.put_stream(stream);
  Spans(store, key).await_all();
  return stream;
}

inline void weigh_comeback(Store& store, Stream& stream, UnixMs now) {
  const std::optional<Stream> successor = store.find_current_stream(stream.key);
  if (stream.returned_at == 0 || (successor && successor->last_heard > stream.returned_at)) {
    stream.returned_at = now;
  } else if (now - stream.returned_at >= comeback_ms) {
    take_lane(store, stream);
    Spans(store, stream.key).await_again({stream.through + 1, stream.head});
  }
}

// Notes that a stream has spoken and has issued seqs up to `head`. The caller puts the result.
inline Stream hear_stream(Store& store, Stream stream, Seq head, UnixMs now) {
  if (!stream.current) weigh_comeback(store, stream, now);
  if (!stream.current) Spans(store, stream.key).abandon({stream.head + 1, head});
  stream.head = std::max(stream.head, head);
  stream.last_heard = now;
  return stream;
}

}  // namespace detail
}  // namespace larder::server
