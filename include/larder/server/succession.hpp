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

struct Heard {
  Stream stream;
  bool has_new_seqs = false;
  bool abandoned = false;  // some seq of its lane
};

inline void take_lane(Store& store, Heard& heard) {
  if (std::optional<Stream> old = store.find_current_stream(heard.stream.key)) {
    old->current = false;
    store.put_stream(*old);
    heard.abandoned = Spans(store, old->key).abandon({old->through + 1, old->head});
  }
  heard.stream.current = true;
  heard.stream.returned_at = 0;
}

inline Heard start_stream(Store& store, const StreamKey& key) {
  Heard heard{{key}};
  take_lane(store, heard);
  store.put_stream(heard.stream);
  Spans(store, key).await_all();
  return heard;
}

inline void weigh_comeback(Store& store, Heard& heard, UnixMs now) {
  Stream& stream = heard.stream;
  const std::optional<Stream> successor = store.find_current_stream(stream.key);
  if (stream.returned_at == 0 || (successor && successor->last_heard > stream.returned_at)) {
    stream.returned_at = now;
  } else if (now - stream.returned_at >= comeback_ms) {
    take_lane(store, heard);
    Spans(store, stream.key).await_again({stream.through + 1, stream.head});
  }
}

// Notes that a stream has spoken and has issued seqs up to `head`. The caller puts the result.
inline Heard hear_stream(Store& store, const StreamKey& key, Seq head, UnixMs now) {
  std::optional<Stream> known = store.find_stream(key);
  Heard heard = known ? Heard{std::move(*known)} : start_stream(store, key);
  Stream& stream = heard.stream;
  if (!stream.current) weigh_comeback(store, heard, now);
  if (!stream.current) heard.abandoned = Spans(store, key).abandon({stream.head + 1, head});
  heard.has_new_seqs = head > stream.head;
  stream.head = std::max(stream.head, head);
  stream.last_heard = now;
  return heard;
}

}  // namespace detail
}  // namespace larder::server
