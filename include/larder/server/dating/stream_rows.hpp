// One stream's part of the work on a window: reads its stale rows, and dates them together with a batch's new ones.
#pragma once

#include "../store.hpp"
#include "entries.hpp"

namespace larder::server::dating {

class StreamRows {
 public:
  StreamRows(Window& window, std::size_t stream, const std::vector<Reading*>& added)
      : window_(window), stream_(stream), added_(added) {
    for (const Entry& entry : window.entries) {
      for (const Seqs& seqs : entry.seqs) {
        if (is_due(entry, seqs)) stale_.push_back(seqs.range);
        if (seqs.stream == stream)
          listed_ = {std::min(listed_.first, seqs.range.first), std::max(listed_.last, seqs.range.last)};
      }
    }
    stale_ = merged(std::move(stale_), 0);
  }

  // Reads as many as `rows_left` allows, each with its neighbours, which set the spacing.
  void fetch(Store& store, const StreamKey& key, std::size_t& rows_left) {
    std::vector<Range> wanted = stale_;
    for (const Reading* reading : added_) wanted.push_back({reading->seq, reading->seq});
    wanted = merged(std::move(wanted), 1);
    for (auto range = wanted.begin(); range != wanted.end(); ++range) {
      const std::size_t limit = rows_left + 3;
      std::vector<Reading> found = store.stamped_readings(key, *range, limit);
      const bool is_cut = found.size() == limit;
      // Where the next seq is lost or has yet to come, the neighbour is beyond that gap.
      const Range below{std::max(listed_.first, stored_.empty() ? 0 : stored_.back().seq + 1), range->first - 1};
      const Range beyond{range->last + 1,
                         std::min(listed_.last, range + 1 == wanted.end() ? max_seq : range[1].first - 1)};
      if (below.size() != 0 && (found.empty() || found.front().seq != range->first)) {
        if (std::optional<Reading> last = store.last_stamped_reading(key, below)) stored_.push_back(std::move(*last));
      }
      if (!is_cut && beyond.size() != 0 && (found.empty() || found.back().seq != range->last)) {
        for (Reading& next : store.stamped_readings(key, beyond, 1)) found.push_back(std::move(next));
      }
      stored_.insert(stored_.end(), found.begin(), found.end());
      rows_left -= std::min(rows_left, found.size());
      if (is_cut) return unmark_through(found.back().seq);
    }
    unmark_through(max_seq);
  }

  // Sets the times of the new readings, and returns the stored ones whose times have changed.
  std::vector<Reading> date(const Dating& dating) {
    const std::vector<Reading> before = stored_;
    const bool was_disputed = window_.has_disputed_page();
    std::vector<Row> rows;
    for (Reading& reading : stored_) {
      std::optional<Fix> fix = window_.covers(reading.stamp) ? dating.fix_at(reading.stamp) : std::nullopt;
      // A bound that was given during a dispute may rest on what has since been judged wrong.
      if (fix && was_disputed) fix->is_plain = false;
      const bool is_stale = window_.covers(reading.stamp) && was_stale(reading.seq);
      if (is_stale) list(reading);
      if (fix) rows.push_back({&reading, *fix, is_stale && is_outdated(reading, *fix)});
      if (is_stale && !fix) take_back_bound(reading);
    }
    for (Reading* reading : added_) {
      list(*reading);
      if (const std::optional<Fix> fix = dating.fix_at(reading->stamp)) rows.push_back({reading, *fix});
    }
    set_times(rows);
    mark_where_apart(rows);
    std::vector<Reading> changed;
    const auto time_of = [](const Reading& reading) {
      return std::tie(reading.ts, reading.ts_error_ms, reading.time_quality);
    };
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      if (time_of(stored_[i]) != time_of(before[i])) changed.push_back(std::move(stored_[i]));
    }
    return changed;
  }

  [[nodiscard]] bool has_left_stale() const { return has_left_stale_; }

 private:
  [[nodiscard]] bool is_due(const Entry& entry, const Seqs& seqs) const {
    return seqs.stream == stream_ && seqs.is_stale && window_.covers(entry.point.stamp);
  }

  // As few ranges that ascend, with `margin` more seqs at each end.
  static std::vector<Range> merged(std::vector<Range> ranges, Seq margin) {
    std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.first < b.first; });
    std::vector<Range> found;
    for (const Range range : ranges) {
      if (found.empty() || found.back().last < range.first - margin - 1) found.push_back({range.first - margin, 0});
      found.back().last = std::max(found.back().last, range.last + margin);
    }
    return found;
  }

  [[nodiscard]] bool was_stale(Seq seq) const {
    const auto range =
        std::partition_point(stale_.begin(), stale_.end(), [seq](Range each) { return each.last < seq; });
    return range != stale_.end() && range->first <= seq;
  }

  void unmark_through(Seq seq) {
    for (Entry& entry : window_.entries) {
      for (auto seqs = entry.seqs.begin(); seqs != entry.seqs.end();) {
        if (is_due(entry, *seqs)) seqs->range.first = std::max(seqs->range.first, seq + 1);
        has_left_stale_ = has_left_stale_ || (seqs->stream == stream_ && seqs->is_stale && seqs->range.size() != 0);
        seqs = seqs->range.size() == 0 ? entry.seqs.erase(seqs) : seqs + 1;
      }
    }
  }

  // Rows that were dated apart, by rates that have changed a little at a time, may not meet. They are dated again
  // together. Two pages may be judged differently, though, and would then put each other right for ever. So without a
  // new batch, that goes from one page only to the one before.
  void mark_where_apart(const std::vector<Row>& rows) {
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const Row& left = rows[i - 1];
      const Row& right = rows[i];
      const bool is_seam = left.is_free || right.is_free ? !added_.empty() : left.reading->ts > right.reading->ts;
      const Row& last = added_.empty() && right.fix.stamp > window_.end_of_page(left.fix.stamp) ? left : right;
      if (!is_seam || !(has_missed(left.reading->ts, left.fix) || has_missed(last.reading->ts, last.fix))) continue;
      for (const Row* end : {&left, &last}) list(*end->reading);
      std::for_each(&window_.entry_of(left.fix.stamp), &window_.entry_of(last.fix.stamp) + 1, make_stale);
      has_left_stale_ = true;
    }
  }

  // All the evidence has been called wrong.
  static void take_back_bound(Reading& reading) {
    reading.ts_error_ms.reset();
    reading.time_quality = std::min(reading.time_quality, TimeQuality::estimated);
  }

  void list(const Reading& reading) {
    add_seqs(window_.entry_of(reading.stamp), {stream_, {reading.seq, reading.seq}});
  }

  Window& window_;
  std::size_t stream_;
  const std::vector<Reading*>& added_;
  std::vector<Range> stale_;
  Range listed_{max_seq, 0};  // the stream's seqs in the window lie within this
  std::vector<Reading> stored_;
  bool has_left_stale_ = false;
};

}  // namespace larder::server::dating
