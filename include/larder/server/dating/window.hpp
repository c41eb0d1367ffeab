// Some neighbouring pages of a clock, as one list of entries. It reads them from a store, and writes back those that
// have changed.
#pragma once

#include "dating.hpp"
#include "page_text.hpp"

namespace larder::server::dating {

class Window {
 public:
  // Where all points agree, a stamp's neighbours date it. Where they do not, it matters how long each side has lasted.
  static constexpr std::size_t near_pages = 1;
  static constexpr std::size_t far_pages = 256;

  // The page that has `stamp`, and up to `pages` on each side.
  Window(Store& store, ClockKey key, Stamp stamp, std::size_t pages) : store_(&store), key_(std::move(key)) {
    std::vector<ClockPage> found = store.clock_pages(key_, stamp, pages);
    const auto later = static_cast<std::size_t>(
        std::count_if(found.begin(), found.end(), [stamp](const ClockPage& page) { return page.from > stamp; }));
    has_end_ = later < pages;
    has_start_ = found.size() - later <= pages || found.front().from == 0;
    // Readings from before the first point belong to one that says nothing.
    if (has_start_ && (found.empty() || found.front().from != 0)) {
      pages_.push_back({});
      entries.push_back({Point{0, 0, 0, Source::receiver, rc_tick(), 0, 0, true}});
    }
    for (ClockPage& page : found) {
      text_bytes_ += page.text.size();
      const bool is_disputed = detail::PageReader(page.text, streams).read_into(entries);
      pages_.push_back({std::move(page), is_disputed});
    }
  }

  [[nodiscard]] const ClockKey& key() const { return key_; }
  [[nodiscard]] std::size_t text_bytes() const { return text_bytes_; }
  [[nodiscard]] bool has_end() const { return has_end_; }

  // From then on it covers only the stamps that have a point on each side which proves a time, or that have none beyond
  // the window either. Near its edges it would give wider bounds than all the evidence does.
  void keep_within_proofs() {
    const auto proves = [](const Entry& entry) { return entry.point.proves(); };
    const auto first = std::find_if(entries.begin(), entries.end(), proves);
    const auto last = std::find_if(entries.rbegin(), entries.rend(), proves);
    if (!has_start_) from_ = first == entries.end() ? ~Stamp{0} : first->point.stamp;
    if (!has_end_) until_ = last == entries.rend() ? 0 : last->point.stamp;
  }

  // Whether the points on both sides of `stamp` are here, if there are any.
  [[nodiscard]] bool covers(Stamp stamp) const {
    return stamp >= std::max(from_, entries.front().point.stamp) &&
           (has_end_ || stamp < std::min(until_, entries.back().point.stamp));
  }

  // The last stamp of the page that has `stamp`.
  [[nodiscard]] Stamp end_of_page(Stamp stamp) const {
    const auto next =
        std::find_if(pages_.begin(), pages_.end(), [stamp](const Page& page) { return page.stored.from > stamp; });
    return next == pages_.end() ? ~Stamp{0} : next->stored.from - 1;
  }

  // For a stamp that it covers.
  Entry& entry_of(Stamp stamp) {
    return std::partition_point(entries.begin(), entries.end(),
                                [stamp](const Entry& entry) { return entry.point.stamp <= stamp; })[-1];
  }

  [[nodiscard]] Evidence evidence() const {
    Evidence points;
    points.reserve(entries.size());
    for (const Entry& entry : entries) points.push_back(entry.point);
    return points;
  }

  [[nodiscard]] bool has_disputed_page() const {
    return std::any_of(pages_.begin(), pages_.end(), [](const Page& page) { return page.is_disputed; });
  }

  // Whether no point beyond it can change what `dating` says: each dispute ends within it. After many jumps the first
  // ones no longer matter, which bounds the work for a source that jumps all the time.
  [[nodiscard]] bool holds_its_disputes(const Dating& dating) const {
    constexpr std::ptrdiff_t many_jumps = 12;
    const auto is_calm = [&](std::size_t i) {
      return !pages_[i].is_disputed &&
             dating.is_plain(pages_[i].stored.from, i + 1 < pages_.size() ? pages_[i + 1].stored.from : ~Stamp{0});
    };
    return dating.jumps() >= many_jumps || ((has_start_ || is_calm(0)) && (has_end_ || is_calm(pages_.size() - 1)));
  }

  // A page is cut in two once it has too many points. `dating` is of this window.
  void save(const Dating& dating) {
    auto entry = entries.begin();
    for (std::size_t i = 0; i < pages_.size(); ++i) {
      const auto is_in_page = [&](const Entry& each) {
        return i + 1 == pages_.size() || each.point.stamp < pages_[i + 1].stored.from;
      };
      auto end = std::partition_point(entry, entries.end(), is_in_page);
      if (end - entry >= points_in_page + 8 && entry[points_in_page].point.stamp != entry->point.stamp) {
        pages_.insert(pages_.begin() + static_cast<std::ptrdiff_t>(i) + 1,
                      Page{ClockPage{entry[points_in_page].point.stamp}});
        end = std::partition_point(entry, end, is_in_page);
      }
      save(pages_[i].stored, std::exchange(entry, end), end, dating);
    }
  }

  // A page's first entry stays, so that every page has one.
  [[nodiscard]] bool starts_page(Stamp stamp) const {
    return std::any_of(pages_.begin(), pages_.end(), [stamp](const Page& page) { return page.stored.from == stamp; });
  }

  std::vector<Entry> entries;
  StreamList streams;

 private:
  static constexpr std::ptrdiff_t points_in_page = 16;

  struct Page {
    ClockPage stored;
    bool is_disputed = false;  // when it was last judged, some explanation had a fault there
  };

  void save(const ClockPage& stored, std::vector<Entry>::const_iterator first, std::vector<Entry>::const_iterator end,
            const Dating& dating) {
    ClockPage page{stored.from};
    detail::PageWriter writer(streams,
                              !dating.is_plain(page.from, end == entries.end() ? ~Stamp{0} : end->point.stamp));
    for (; first != end; ++first) {
      writer.add(*first);
      page.newest_ms = std::max(page.newest_ms, first->point.unix_ms + first->point.correction_ms);
      for (const Seqs& seqs : first->seqs) page.is_stale = page.is_stale || seqs.is_stale;
    }
    page.text = std::move(writer).text();
    if (page.text != stored.text || page.is_stale != stored.is_stale) store_->put_clock_page(key_, page);
  }

  Store* store_;
  ClockKey key_;
  std::vector<Page> pages_;
  std::size_t text_bytes_ = 0;
  Stamp from_ = 0;
  Stamp until_ = ~Stamp{0};
  bool has_start_ = false;
  bool has_end_ = false;
};

}  // namespace larder::server::dating
