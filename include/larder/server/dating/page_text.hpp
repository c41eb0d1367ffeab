// A clock's points as text, with the readings that lie after each. A page is rewritten for every batch, so it is short:
// a row of numbers, each five bits to a character, and most of them differences from the point before.
#pragma once

#include "../../detail/bytes.hpp"
#include "../store.hpp"

namespace larder::server::dating {

// Some seqs of a stream. The range may take in readings that belong elsewhere.
struct Seqs {
  std::size_t stream = 0;  // in a list of lanes and streams
  Range range;
  bool is_stale = false;  // they are waiting to be dated again
};

// A point, and the readings that are stamped from it to the next.
struct Entry {
  Point point;
  std::vector<Seqs> seqs{};
};

using StreamList = std::vector<std::pair<std::string, std::string>>;

inline std::size_t index_in(StreamList& streams, std::string_view lane, std::string_view stream) {
  std::size_t index = 0;
  while (index < streams.size() && (streams[index].first != lane || streams[index].second != stream)) ++index;
  if (index == streams.size()) streams.emplace_back(lane, stream);
  return index;
}

namespace detail {

inline constexpr std::uint64_t has_tick = 4;
inline constexpr std::uint64_t is_amended = 8;
inline constexpr int seqs_shift = 4;
inline constexpr char first_letter = '0';  // of 64

class PageWriter {
 public:
  PageWriter(const StreamList& streams, bool is_disputed) : streams_(streams) { put(is_disputed ? 1 : 0); }

  void add(const Entry& entry) {
    const Point& point = entry.point;
    const bool is_new_tick =
        point.tick.tolerance_ppm != last_.tick.tolerance_ppm || point.tick.stability_ppm != last_.tick.stability_ppm;
    const bool amended = point.is_void || point.correction_ms != 0 || point.doubt_ms != 0;
    put(static_cast<std::uint64_t>(point.source) | (is_new_tick ? has_tick : 0) | (amended ? is_amended : 0) |
        entry.seqs.size() << seqs_shift);
    put(point.stamp - last_.stamp);
    put_signed(point.unix_ms - last_.unix_ms - (ms_of(point.stamp) - ms_of(last_.stamp)));
    put(static_cast<std::uint64_t>(point.error_ms));
    if (is_new_tick) {
      put(point.tick.tolerance_ppm);
      put(point.tick.stability_ppm);
    }
    if (amended) {
      put_signed(point.correction_ms);
      put(static_cast<std::uint64_t>(point.doubt_ms) << 1 | (point.is_void ? 1 : 0));
    }
    for (const Seqs& seqs : entry.seqs) add(seqs);
    last_ = point;
  }

  std::string text() && { return std::move(text_); }

 private:
  // A stream is named where it first appears.
  void add(const Seqs& seqs) {
    std::size_t place = 0;
    while (place < named_.size() && named_[place].stream != seqs.stream) ++place;
    put(place << 1 | (seqs.is_stale ? 1 : 0));
    if (place == named_.size()) {
      named_.push_back({seqs.stream, {}});
      text_.append(streams_[seqs.stream].first).append(" ").append(streams_[seqs.stream].second).append(" ");
    }
    put_signed(seqs.range.first - named_[place].range.last);
    put(static_cast<std::uint64_t>(seqs.range.last - seqs.range.first));
    named_[place].range = seqs.range;
  }

  void put(std::uint64_t number) {
    for (; number >= 32; number >>= 5) text_ += static_cast<char>(first_letter + 32 + static_cast<int>(number & 31));
    text_ += static_cast<char>(first_letter + static_cast<int>(number));
  }

  void put_signed(std::int64_t number) { put(larder::detail::zigzag(static_cast<std::uint64_t>(number))); }

  const StreamList& streams_;
  std::vector<Seqs> named_;
  Point last_;
  std::string text_;
};

class PageReader {
 public:
  PageReader(std::string_view text, StreamList& streams) : text_(text), streams_(streams) {}

  // Returns whether the page is disputed.
  bool read_into(std::vector<Entry>& entries) && {
    const bool is_disputed = get() != 0;
    for (Point point; !text_.empty();) {
      const std::uint64_t form = get();
      const Stamp before = std::exchange(point.stamp, point.stamp + get());
      point.source = static_cast<Source>(form & 3);
      point.unix_ms = plus_signed(point.unix_ms + ms_of(point.stamp) - ms_of(before));
      point.error_ms = static_cast<std::uint32_t>(get());
      if ((form & has_tick) != 0) point.tick = {static_cast<std::uint32_t>(get()), static_cast<std::uint32_t>(get())};
      point.correction_ms = (form & is_amended) != 0 ? plus_signed(0) : 0;
      const std::uint64_t doubt = (form & is_amended) != 0 ? get() : 0;
      point.doubt_ms = static_cast<std::int64_t>(doubt >> 1);
      point.is_void = (doubt & 1) != 0;
      entries.push_back({point});
      for (std::uint64_t i = 0; i < form >> seqs_shift; ++i) entries.back().seqs.push_back(get_seqs());
    }
    return is_disputed;
  }

 private:
  Seqs get_seqs() {
    const std::uint64_t form = get();
    if (form >> 1 >= named_.size()) {
      const std::string_view lane = get_name();
      named_.push_back({index_in(streams_, lane, get_name()), {}});
    }
    Seqs& seqs = named_[std::min<std::size_t>(form >> 1, named_.size() - 1)];
    seqs.range.first = plus_signed(seqs.range.last);
    seqs.range.last = static_cast<Seq>(static_cast<std::uint64_t>(seqs.range.first) + get());
    seqs.is_stale = (form & 1) != 0;
    return seqs;
  }

  std::string_view take(std::size_t size) {
    if (size > text_.size()) throw StoreError("a row of clock_pages is cut short");
    return std::exchange(text_, text_.substr(size)).substr(0, size);
  }

  std::string_view get_name() {
    const std::string_view name = take(text_.find(' '));
    take(1);
    return name;
  }

  std::uint64_t get() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift = (shift + 5) % 64) {
      const auto letter = static_cast<std::uint64_t>(take(1)[0] - first_letter);
      number |= (letter & 31) << shift;
      if (letter < 32) return number;
    }
  }

  std::int64_t plus_signed(std::int64_t base) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + larder::detail::unzigzag(get()));
  }

  std::string_view text_;
  StreamList& streams_;
  std::vector<Seqs> named_;
};

}  // namespace detail
}  // namespace larder::server::dating
