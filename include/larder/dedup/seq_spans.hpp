// The seqs of one stream that have been seen, as a bounded, sorted list of spans.
//
// A seq in no span has not been seen. When the list outgrows its bound, two neighbours and the gap between them become
// one doubtful span: detail is lost there, and no answer anywhere becomes wrong.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

namespace larder {

enum class Novelty : uint8_t { is_new, seen, cannot_tell };

namespace detail {

struct SeqSpan {
  uint64_t first;
  uint64_t last;
  bool doubtful;  // some of these seqs were seen; otherwise all were
};

// Works on the caller's array, which has `spare` more places than `limit`.
class SeqSpans {
 public:
  static constexpr size_t spare = 2;  // a span that lands inside another makes three of it

  SeqSpans(SeqSpan* spans, size_t& count, size_t limit) : spans_(spans), count_(count), limit_(limit) {}

  static Novelty find(const SeqSpan* spans, size_t count, uint64_t seq) {
    for (size_t i = 0; i < count && spans[i].first <= seq; ++i) {
      if (seq <= spans[i].last) return spans[i].doubtful ? Novelty::cannot_tell : Novelty::seen;
    }
    return Novelty::is_new;
  }

  void add(uint64_t first, uint64_t last) {
    overwrite(SeqSpan{first, last, false});
    for (size_t i = count_ - 1; i > 0; --i) {
      const bool touch = spans_[i - 1].last + 1 == spans_[i].first;
      if (touch && spans_[i - 1].doubtful == spans_[i].doubtful) join(i - 1, spans_[i].doubtful);
    }
    while (count_ > limit_) join(cheapest_pair(), true);
  }

 private:
  void overwrite(const SeqSpan& span) {
    size_t begin = 0;
    while (begin < count_ && spans_[begin].last < span.first) ++begin;
    size_t end = begin;
    while (end < count_ && spans_[end].first <= span.last) ++end;

    SeqSpan parts[1 + spare];
    size_t count = 0;
    if (begin < end && spans_[begin].first < span.first) {
      parts[count++] = SeqSpan{spans_[begin].first, span.first - 1, spans_[begin].doubtful};
    }
    parts[count++] = span;
    if (begin < end && spans_[end - 1].last > span.last) {
      parts[count++] = SeqSpan{span.last + 1, spans_[end - 1].last, spans_[end - 1].doubtful};
    }
    replace(begin, end, parts, count);
  }

  // The pair whose joining puts the fewest seqs in doubt. So a long delivered prefix stays seen, and the long gap that
  // a backlog has yet to fill stays new.
  size_t cheapest_pair() const {
    size_t best = 0;
    for (size_t i = 1; i + 1 < count_; ++i) {
      if (cost_of_joining(i) < cost_of_joining(best)) best = i;
    }
    return best;
  }

  uint64_t cost_of_joining(size_t i) const {
    const SeqSpan& low = spans_[i];
    const SeqSpan& high = spans_[i + 1];
    const uint64_t first = low.doubtful ? low.last + 1 : low.first;
    const uint64_t last = high.doubtful ? high.first - 1 : high.last;
    return last + 1 - first;
  }

  void join(size_t i, bool doubtful) {
    const SeqSpan joined = {spans_[i].first, spans_[i + 1].last, doubtful};
    replace(i, i + 2, &joined, 1);
  }

  void replace(size_t begin, size_t end, const SeqSpan* parts, size_t count) {
    memmove(spans_ + begin + count, spans_ + end, (count_ - end) * sizeof(SeqSpan));
    memcpy(spans_ + begin, parts, count * sizeof(SeqSpan));
    count_ = count_ + count - (end - begin);
  }

  SeqSpan* spans_;
  size_t& count_;
  size_t limit_;
};

}  // namespace detail
}  // namespace larder
