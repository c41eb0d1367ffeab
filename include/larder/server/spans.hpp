// Keeps one stream's spans: disjoint, merged with like neighbours, and covering every seq that has no reading.
//
//   seq    1 2 3 | 4 5     | 6 7 | 8 ... 40 | 41 | 42 ...
//          stored  evicted  stored  awaited  stored  awaited, without end
//
// The work depends on the number of spans touched, never on their length, and one is in memory at a time.
#pragma once

#include <algorithm>

#include "store.hpp"

namespace larder::server::detail {

class Spans {
 public:
  // Keeps `lane.lost` in step with the spans. `now` dates the losses that are declared.
  Spans(Store& store, const StreamKey& key, LaneSummary& lane, UnixMs now = 0)
      : store_(store), key_(key), lane_(lane), now_(now) {}

  // For a new stream. The span reaches past max_seq, so something is always awaited.
  void await_all() { store_.put_span(key_, {{1, max_seq + 1}, ""}); }

  // These seqs now have readings, whatever was said of them before.
  void fill(Range range) {
    for_each_overlap(range, [this](const Span& span, Range overlap) { cut(span, overlap); });
  }

  // The first reason given for a seq stands, and a stored seq is in no span to be given one. This and the next
  // return whether they changed anything.
  bool declare_lost(Range range, std::string_view reason) { return relabel(range, reason, is_open); }

  bool abandon(Range range) {
    return relabel(range, reason_abandoned, [](const Span& span) { return span.awaited(); });
  }

  void await_again(Range range) {
    relabel(range, "", [](const Span& span) { return span.reason == reason_abandoned; });
  }

  // The last seq before the first open one, given that none up to `through` is open.
  Seq advance(Seq through) {
    while (const std::optional<Span> span = store_.next_span(key_, through + 1)) {
      if (is_open(*span)) return span->range.first - 1;
      through = span->range.last;
    }
    return through;
  }

 private:
  // Abandoned seqs stay open: a device that hears a receipt for their stream still has it, and should send them.
  static bool is_open(const Span& span) { return span.awaited() || span.reason == reason_abandoned; }

  template <typename Visit>
  void for_each_overlap(Range range, const Visit& visit) {
    while (range.first <= range.last) {
      const std::optional<Span> span = store_.next_span(key_, range.first);
      if (!span || span->range.first > range.last) return;
      visit(*span, Range{std::max(span->range.first, range.first), std::min(span->range.last, range.last)});
      range.first = span->range.last + 1;
    }
  }

  bool relabel(Range range, std::string_view reason, bool (*applies)(const Span&)) {
    bool changed = false;
    for_each_overlap(range, [&](const Span& span, Range overlap) {
      if (!applies(span)) return;
      cut(span, overlap);
      insert({overlap, std::string(reason), reason.empty() ? 0 : now_});
      if (!reason.empty()) add_to_count(lane_.lost, overlap.size());
      changed = true;
    });
    return changed;
  }

  void cut(const Span& span, Range part) {
    if (!span.awaited()) add_to_count(lane_.lost, -part.size());
    if (part.last < span.range.last) {
      put({{part.last + 1, span.range.last}, span.reason, span.declared_at});
    } else {
      store_.erase_span(key_, span.range.last);
    }
    if (span.range.first < part.first) {
      put({{span.range.first, part.first - 1}, span.reason, span.declared_at});
    } else {
      withdraw(span);
    }
  }

  void insert(Span span) {
    const std::optional<Span> before = store_.next_span(key_, span.range.first - 1);
    if (before && before->range.last == span.range.first - 1 && before->reason == span.reason) {
      store_.erase_span(key_, before->range.last);
      span.range.first = before->range.first;
    }
    const std::optional<Span> after = store_.next_span(key_, span.range.last + 1);
    if (after && after->range.first == span.range.last + 1 && after->reason == span.reason) {
      span.range.last = after->range.last;
      withdraw(*after);
    }
    put(span);
  }

  void put(const Span& span) {
    store_.put_span(key_, span);
    if (!span.awaited()) store_.announce_loss(key_, span);
  }

  // It no longer starts where it did.
  void withdraw(const Span& span) {
    const Seq first = span.range.first;
    if (!span.awaited()) store_.announce_loss(key_, {{first, first - 1}, span.reason, span.declared_at});
  }

  Store& store_;
  const StreamKey& key_;
  LaneSummary& lane_;
  UnixMs now_;
};

}  // namespace larder::server::detail
