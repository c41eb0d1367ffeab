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

// The summary saves a search among the lane's streams. A new lane has none yet, and a team's own store need keep none.
inline std::optional<Stream> current_stream(Store& store, const StreamKey& key, const LaneSummary& lane) {
  if (lane.current_stream.empty()) return store.find_current_stream(key);
  return store.find_stream({key.device, key.lane, lane.current_stream});
}

inline void take_lane(Store& store, Heard& heard, LaneSummary& lane, UnixMs now) {
  if (std::optional<Stream> old = current_stream(store, heard.stream.key, lane)) {
    old->current = false;
    store.put_stream(*old);
    heard.abandoned = Spans(store, old->key, lane, now).abandon({old->through + 1, old->head});
  }
  heard.stream.current = true;
  heard.stream.returned_at = 0;
}

inline Heard start_stream(Store& store, const StreamKey& key, LaneSummary& lane, UnixMs now) {
  Heard heard{{key}};
  take_lane(store, heard, lane, now);
  store.put_stream(heard.stream);
  Spans(store, key, lane).await_all();
  return heard;
}

inline void weigh_comeback(Store& store, Heard& heard, LaneSummary& lane, UnixMs now) {
  Stream& stream = heard.stream;
  const std::optional<Stream> successor = current_stream(store, stream.key, lane);
  if (stream.returned_at == 0 || (successor && successor->last_heard > stream.returned_at)) {
    stream.returned_at = now;
  } else if (now - stream.returned_at >= comeback_ms) {
    take_lane(store, heard, lane, now);
    Spans(store, stream.key, lane).await_again({stream.through + 1, stream.head});
  }
}

// Notes that a stream has spoken and has issued seqs up to `head`. The caller puts the result, and the lane.
inline Heard hear_stream(Store& store, const StreamKey& key, Seq head, LaneSummary& lane, UnixMs now) {
  std::optional<Stream> known = store.find_stream(key);
  Heard heard = known ? Heard{std::move(*known)} : start_stream(store, key, lane, now);
  Stream& stream = heard.stream;
  if (!stream.current) weigh_comeback(store, heard, lane, now);
  const Range new_seqs{stream.head + 1, head};
  if (stream.current) {
    lane.current_stream = key.stream;
  } else {
    heard.abandoned = Spans(store, key, lane, now).abandon(new_seqs);
  }
  add_to_count(lane.issued, new_seqs.size());
  heard.has_new_seqs = new_seqs.size() != 0;
  stream.head = std::max(stream.head, head);
  stream.last_heard = now;
  return heard;
}

}  // namespace detail
}  // namespace larder::server
