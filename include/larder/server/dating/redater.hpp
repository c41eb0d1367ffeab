// Dates one clock's readings in a store, and keeps them in step with its evidence. Use it inside a transaction that
// holds the device.
#pragma once

#include <functional>

#include "stream_rows.hpp"

namespace larder::server {

struct Redated {
  StreamKey key;
  Reading reading;  // without its payload
};

class Redater {
 public:
  // It looks at `most_rows` stored readings at most. The rest stay marked in the store, for resume().
  Redater(Store& store, ClockKey key, std::size_t most_rows)
      : store_(store), key_(std::move(key)), rows_left_(most_rows) {}

  // Enters a batch's points, and dates its stamped readings, which the caller is going to store.
  void enter(const StreamKey& stream, Evidence points, const std::vector<Reading*>& readings) {
    std::sort(points.begin(), points.end());
    News news{&stream, std::move(points), readings};
    std::sort(news.readings.begin(), news.readings.end(),
              [](const Reading* a, const Reading* b) { return a->stamp < b->stamp; });
    // The newest first, so that each reading has the points after it.
    while (!news.points.empty() || !news.readings.empty()) {
      const Stamp newest = std::max(news.points.empty() ? 0 : news.points.back().stamp,
                                    news.readings.empty() ? 0 : news.readings.back()->stamp);
      work_at(newest, news);
    }
  }

  // Goes on with the page that starts at `from`.
  void resume(Stamp from) {
    News none;
    work_at(from, none);
  }

  // Lets `change` amend each point within some months of `stamp`; it returns true if it did. The rows are left stale.
  // With `if_no_worse`, the change is undone if the points then need more faults to explain.
  void amend(Stamp stamp, const std::function<bool(Point&)>& change, bool if_no_worse) {
    Window window = open(stamp, Window::far_pages);
    const Evidence old = window.evidence();
    for (dating::Entry& entry : window.entries) {
      if (change(entry.point)) dating::make_stale(entry);
    }
    const Dating after(window.evidence());
    if (if_no_worse && after.cost() > Dating(old).cost()) return;
    mark_moved(window, old, after);
    window.save(after);
  }

  [[nodiscard]] const std::vector<Redated>& redated() const { return redated_; }
  [[nodiscard]] bool has_left_work() const { return has_left_work_; }
  [[nodiscard]] std::size_t rows_left() const { return rows_left_; }
  [[nodiscard]] std::size_t fetched_bytes() const { return fetched_bytes_; }

 private:
  using Window = dating::Window;

  struct News {
    const StreamKey* stream = nullptr;
    Evidence points{};
    std::vector<Reading*> readings{};
  };

  Window open(Stamp stamp, std::size_t pages) {
    Window window(store_, key_, stamp, pages);
    fetched_bytes_ += window.text_bytes();
    return window;
  }

  // Moves the end of `items` that the window covers to the result.
  template <typename Item, typename StampOf>
  static std::vector<Item> take_covered(std::vector<Item>& items, const Window& window, const StampOf& stamp_of) {
    const auto first = std::partition_point(items.begin(), items.end(), [&](const Item& item) {
      return stamp_of(item) < window.entries.front().point.stamp;
    });
    std::vector<Item> taken(first, items.end());
    items.erase(first, items.end());
    return taken;
  }

  void work_at(Stamp stamp, News& rest) {
    Window window = open(stamp, Window::near_pages);
    const News news{rest.stream, take_covered(rest.points, window, [](const Point& point) { return point.stamp; }),
                    take_covered(rest.readings, window, [](const Reading* reading) { return reading->stamp; })};
    const Stamp first = std::min({stamp, news.points.empty() ? stamp : news.points.front().stamp,
                                  news.readings.empty() ? stamp : news.readings.front()->stamp});
    for (std::size_t pages = Window::near_pages;;) {
      const Evidence old = window.evidence();
      const std::optional<Stamp> first_new = add_points(window, news);
      if (!first_new && news.readings.empty() && news.stream != nullptr) return;
      const Dating dating(window.evidence());
      if (pages != Window::far_pages) window.keep_within_proofs();
      // A new point bears on the readings back to the proof before it.
      const bool is_enough = window.holds_its_disputes(dating) && window.covers(first_new ? *first_new - 1 : stamp) &&
                             (news.readings.empty() || window.covers(first)) &&
                             window.covers(news.stream == nullptr ? window.end_of_page(stamp) : stamp);
      if (is_enough || pages == Window::far_pages) {
        const bool is_disputed = window.has_disputed_page() || !dating.is_plain();
        if (first_new) mark_moved(window, old, dating, is_disputed ? std::nullopt : first_new);
        return finish(window, dating, news);
      }
      pages *= 4;
      window = open(stamp, pages);
    }
  }

  // Returns the first stamp that it has added.
  static std::optional<Stamp> add_points(Window& window, const News& news) {
    std::optional<Stamp> first;
    for (const Point& point : news.points) {
      if (dating::add_point(window, point) && !first) first = point.stamp;
    }
    return first;
  }

  // Without a fault, a point at `plain_stamp` changes its own gap, which is marked already. Beyond that, it changes
  // only those that lack a proof at one end, from the last proof before its epoch on.
  static void mark_moved(Window& window, const Evidence& old, const Dating& after,
                         std::optional<Stamp> plain_stamp = {}) {
    std::optional<Dating> before;
    for (auto entry = window.entries.end() - 1; entry-- != window.entries.begin();) {
      const Point& from = entry->point;
      const Point& to = entry[1].point;
      const bool is_spared = plain_stamp && from.proves() && to.proves() && dating::share_epoch(from.stamp, to.stamp);
      const bool has_fresh =
          std::any_of(entry->seqs.begin(), entry->seqs.end(), [](const dating::Seqs& seqs) { return !seqs.is_stale; });
      if (!is_spared && has_fresh &&
          dating::has_moved(before ? *before : before.emplace(old), after, from.stamp, to.stamp))
        dating::make_stale(*entry);
      if (plain_stamp && from.proves() && dating::epoch_of(from.stamp) < dating::epoch_of(*plain_stamp)) break;
    }
    if (!plain_stamp && window.has_end()) dating::make_stale(window.entries.back());
  }

  void finish(Window& window, const Dating& dating, const News& news) {
    const std::size_t own =
        news.stream == nullptr ? SIZE_MAX : dating::index_in(window.streams, news.stream->lane, news.stream->stream);
    const std::vector<Reading*> none;
    for (std::size_t stream = 0; stream < window.streams.size(); ++stream) {
      const StreamKey key{key_.device, window.streams[stream].first, window.streams[stream].second};
      dating::StreamRows rows(window, stream, stream == own ? news.readings : none);
      rows.fetch(store_, key, rows_left_);
      for (Reading& reading : rows.date(dating)) {
        store_.update_time(key, reading);
        redated_.push_back({key, std::move(reading)});
      }
      has_left_work_ = has_left_work_ || rows.has_left_stale();
    }
    if (!news.points.empty()) dating::thin(window, news.points.front().stamp);
    window.save(dating);
  }

  Store& store_;
  ClockKey key_;
  std::size_t rows_left_;
  std::size_t fetched_bytes_ = 0;
  bool has_left_work_ = false;
  std::vector<Redated> redated_;
};

}  // namespace larder::server
