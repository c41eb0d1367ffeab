// Tells new readings from repeats where there is no database to ask. One window serves one lane of one device.
//
// `is_new` and `seen` are always true of what the window has been given. What it has no room for is `cannot_tell`.
#pragma once

#include "../detail/bytes.hpp"
#include "seq_spans.hpp"

namespace larder {
namespace detail {

struct DedupStream {
  uint64_t id;
  size_t place;  // which of the window's span arrays is this stream's
  size_t span_count;
};

class DedupWindowBase {
 public:
  DedupWindowBase(const DedupWindowBase&) = delete;
  DedupWindowBase& operator=(const DedupWindowBase&) = delete;

  // Changes nothing, so a reading that then cannot be stored is still new when it comes again.
  Novelty check(uint64_t stream, uint64_t seq) const {
    const size_t i = index_of(stream);
    if (i < stream_count_) return SeqSpans::find(spans_of(streams_[i]), streams_[i].span_count, seq);
    return may_have_forgotten(stream) && seq <= forgotten_top_ ? Novelty::cannot_tell : Novelty::is_new;
  }

  void add(uint64_t stream, uint64_t seq) { add(stream, seq, seq); }

  // A whole batch, say. An empty range adds nothing.
  void add(uint64_t stream, uint64_t first, uint64_t last) {
    if (first > last) return;
    DedupStream& known = bring_to_front(stream);
    SeqSpans(spans_of(known), known.span_count, max_spans_).add(first, last);
  }

 protected:
  DedupWindowBase(DedupStream* streams, size_t max_streams, SeqSpan* spans, size_t max_spans)
      : streams_(streams), spans_(spans), max_streams_(max_streams), max_spans_(max_spans) {}
  ~DedupWindowBase() = default;

 private:
  SeqSpan* spans_of(const DedupStream& stream) const { return spans_ + stream.place * (max_spans_ + SeqSpans::spare); }

  size_t index_of(uint64_t stream) const {
    size_t i = 0;
    while (i < stream_count_ && streams_[i].id != stream) ++i;
    return i;
  }

  // Streams are kept in order of use, so the one that is forgotten is the one unheard for longest.
  DedupStream& bring_to_front(uint64_t id) {
    size_t i = index_of(id);
    if (i == stream_count_) i = admit(id);
    const DedupStream stream = streams_[i];
    memmove(streams_ + 1, streams_, i * sizeof(DedupStream));
    streams_[0] = stream;
    return streams_[0];
  }

  size_t admit(uint64_t id) {
    DedupStream stream = {id, stream_count_, 0};
    if (stream_count_ == max_streams_) stream.place = forget(streams_[--stream_count_]);
    if (may_have_forgotten(id)) spans_of(stream)[stream.span_count++] = SeqSpan{0, forgotten_top_, true};
    streams_[stream_count_] = stream;
    return stream_count_++;
  }

  size_t forget(const DedupStream& stream) {
    forgotten_ |= signature_of(stream.id);
    forgotten_top_ = larger(forgotten_top_, spans_of(stream)[stream.span_count - 1].last);
    return stream.place;
  }

  // A Bloom filter: it may take a new stream for a forgotten one, and never the other way round.
  bool may_have_forgotten(uint64_t id) const { return (forgotten_ & signature_of(id)) == signature_of(id); }

  static uint64_t signature_of(uint64_t id) {
    const uint32_t hash = static_cast<uint32_t>(id ^ id >> 32) * 0x9E3779B1U;
    return uint64_t{1} << (hash >> 26) | uint64_t{1} << (hash >> 20 & 63) | uint64_t{1} << (hash >> 14 & 63);
  }

  DedupStream* streams_;
  SeqSpan* spans_;
  size_t max_streams_;
  size_t max_spans_;
  size_t stream_count_ = 0;
  uint64_t forgotten_ = 0;
  uint64_t forgotten_top_ = 0;  // the highest seq of any forgotten stream
};

}  // namespace detail

// Exact for as long as there are at most `Streams` streams, each with at most `Ranges` unbroken runs of seqs, however
// long the runs and the gaps are. A node that is draining a backlog makes two runs.
template <size_t Ranges = 6, size_t Streams = 2>
class DedupWindow final : public detail::DedupWindowBase {
  static_assert(Ranges >= 1 && Streams >= 1, "A DedupWindow needs room for one range and one stream at least");

 public:
  DedupWindow() : DedupWindowBase(stream_storage_, Streams, span_storage_, Ranges) {}

 private:
  detail::DedupStream stream_storage_[Streams] = {};
  detail::SeqSpan span_storage_[Streams * (Ranges + detail::SeqSpans::spare)] = {};
};

}  // namespace larder
