// How a window's entries change: points come and go, and the readings beside them become stale.
#pragma once

#include "row_times.hpp"
#include "window.hpp"

namespace larder::server::dating {

inline void add_seqs(Entry& entry, const Seqs& added) {
  for (Seqs& seqs : entry.seqs) {
    if (seqs.stream != added.stream || seqs.is_stale != added.is_stale) continue;
    seqs.range = {std::min(seqs.range.first, added.range.first), std::max(seqs.range.last, added.range.last)};
    return;
  }
  entry.seqs.push_back(added);
}

inline void make_stale(Entry& entry) {
  for (const Seqs& seqs : std::exchange(entry.seqs, {})) add_seqs(entry, {seqs.stream, seqs.range, true});
}

namespace detail {

using Entries = std::vector<Entry>::iterator;

// The nearest entry of the same source and epoch, in the direction `step`. Null if there is none close by.
inline const Point* neighbour(const std::vector<Entry>& entries, std::ptrdiff_t from, std::ptrdiff_t step,
                              const Point& point) {
  constexpr std::ptrdiff_t farthest = 16;
  for (std::ptrdiff_t i = from;
       i >= 0 && i < static_cast<std::ptrdiff_t>(entries.size()) && std::abs(i - from) < farthest; i += step) {
    const Point& other = entries[static_cast<std::size_t>(i)].point;
    if (other.source == point.source) return share_epoch(other.stamp, point.stamp) ? &other : nullptr;
  }
  return nullptr;
}

// Whether the two neighbours predict `point`, and by themselves prove the times between them.
inline bool is_predicted(const Point* a, const Point& point, const Point* b) {
  constexpr double most_bend_ms = 4000;
  constexpr double longest_ms = 6 * 3'600'000;
  constexpr double shortest_ms = 10'000;  // bounds the points of a source that jumps all the time
  if (a == nullptr || b == nullptr || a->is_void || b->is_void) return false;
  const double span = ticks_between(a->stamp, b->stamp);
  const auto agree = [](const Point& x, const Point& y) { return std::abs(time_of(x) - time_of(y)) < 2 * shortest_ms; };
  if (span < shortest_ms) return agree(*a, point) || agree(point, *b) || agree(*a, *b);
  const double on_line = time_of(*a) + (time_of(*b) - time_of(*a)) * ticks_between(a->stamp, point.stamp) / span;
  // An arrival has done its work once it has dated its own batch, unless its neighbours have stalled.
  if (point.source == Source::arrival) return time_of(point) > on_line - synced_within_ms;
  if (span > longest_ms || span * point.tick.stability_ppm / 4e6 > most_bend_ms) return false;
  const double others_error = std::max(error_of(*a), error_of(*b));
  // A tick that stops in every sleep puts its points on a line too, but at a rate that no tick has.
  if (std::abs(time_of(*b) - time_of(*a) - span) > span * point.tick.tolerance_ppm / 750'000 + 2 * others_error + 500)
    return false;
  return std::abs(on_line - time_of(point)) <= error_of(point) + others_error + 500 &&
         others_error <= error_of(point) + 1000;
}

inline Entries erase(Window& window, Entries entry) {
  for (const Seqs& seqs : entry->seqs) add_seqs(entry[-1], seqs);
  return window.entries.erase(entry);
}

inline bool may_erase(const Window& window, Entries entry) {
  return entry != window.entries.begin() && !window.starts_page(entry->point.stamp);
}

// For a point that comes again from updated firmware. worst_tick() says only that the device no longer knows.
inline bool take_worse_tick(Entries entry, const TickQuality& tick) {
  if (tick.tolerance_ppm <= entry->point.tick.tolerance_ppm || tick.stability_ppm == worst_tick().stability_ppm)
    return false;
  entry->point.tick = tick;
  make_stale(entry[-1]);
  make_stale(*entry);
  return true;
}

// Other points bound a time on one side at most. So a proof bears on all readings as far as the next one on each side.
inline void make_stale_to_proofs(std::vector<Entry>& entries, Entries proof) {
  for (auto entry = proof - 1; entry != entries.begin() && !entry->point.proves();) make_stale(*--entry);
  for (auto entry = proof + 1; entry != entries.end() && !entry->point.proves(); ++entry) make_stale(*entry);
}

// A later answer says all that an arrival did.
inline void erase_arrivals_before(Window& window, Entries answer) {
  const Stamp stamp = answer->point.stamp;
  for (auto entry = answer - 1; entry != window.entries.begin() && share_epoch(entry->point.stamp, stamp) &&
                                entry->point.source != Source::receiver;
       --entry) {
    if (entry->point.source != Source::arrival) continue;
    make_stale(entry[-1]);
    make_stale(*entry);
    if (may_erase(window, entry)) entry = erase(window, entry);
  }
}

}  // namespace detail

// For a point that the window covers. False if it tells nothing new.
inline bool add_point(Window& window, const Point& point) {
  std::vector<Entry>& entries = window.entries;
  auto at = std::partition_point(entries.begin(), entries.end(),
                                 [&point](const Entry& entry) { return entry.point < point; });
  if (at == entries.begin()) return false;
  if (at != entries.end() && !(point < at->point)) return detail::take_worse_tick(at, point.tick);
  const std::ptrdiff_t index = at - entries.begin();
  if (detail::is_predicted(detail::neighbour(entries, index - 1, -1, point), point,
                           detail::neighbour(entries, index, 1, point)))
    return false;
  if (point.source == Source::arrival && detail::neighbour(entries, index, 1, Point{point.stamp}) != nullptr)
    return false;
  make_stale(at[-1]);
  at = entries.insert(at, {point, at[-1].seqs});
  if (point.proves()) detail::make_stale_to_proofs(entries, at);
  if (point.source == Source::receiver) detail::erase_arrivals_before(window, at);
  return true;
}

// Forgets the points from `from` on that their neighbours predict.
inline void thin(Window& window, Stamp from) {
  std::vector<Entry>& entries = window.entries;
  for (auto entry = entries.begin(); entry != entries.end();) {
    const std::ptrdiff_t index = entry - entries.begin();
    const Point* const next = detail::neighbour(entries, index + 1, 1, entry->point);
    const bool is_spare =
        next != nullptr && next->stamp >= from && detail::may_erase(window, entry) &&
        detail::is_predicted(detail::neighbour(entries, index - 1, -1, entry->point), entry->point, next);
    entry = is_spare ? detail::erase(window, entry) : entry + 1;
  }
}

// Whether the readings from `a` to `b` would get other times by `after` than by `before`. A few stamps stand for them:
// the middle, and the two ends. Across a power cut, those are as far as each epoch can reach.
inline bool has_moved(const Dating& before, const Dating& after, Stamp a, Stamp b) {
  using larder::detail::start_of_epoch;
  const auto ms_a = static_cast<Stamp>(ms_of(a));
  const auto ms_b = std::max(ms_a, static_cast<Stamp>(ms_of(b)));
  const std::array<Stamp, 5> samples{a + 1, start_of_epoch(a) + ms_b,
                                     start_of_epoch(a + (b - a) / 2) + (ms_a + ms_b) / 2, start_of_epoch(b) + ms_a + 1,
                                     b - 1};
  return std::any_of(samples.begin(), samples.end(), [&](Stamp stamp) {
    const std::optional<Fix> old = before.fix_at(stamp);
    const std::optional<Fix> fix = after.fix_at(stamp);
    if (!old || !fix || epoch_of(stamp) == 0) return old.has_value() != fix.has_value();
    const Dated dated = dated_as(*old, old->guess);
    return std::abs(fix->guess - old->guess) > tolerated_miss_ms / 4 || old->is_plain != fix->is_plain ||
           is_outdated(dated, *fix, dated_as(*fix, old->guess));
  });
}

}  // namespace larder::server::dating
