// A store in RAM, for simulations and tests. It forgets everything when it is destroyed, so its receipts promise
// nothing.
#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "store.hpp"

namespace larder::server {

class MemoryStore : public Store {
 public:
  struct Rows {
    Stream stream;
    std::map<Seq, Reading> readings;
    std::map<Seq, Span> spans;  // by last seq
    std::map<Seq, std::vector<Reading>> conflicts;
    std::map<Seq, Rejection> rejections;
    std::map<std::tuple<Seq, std::string, std::int64_t>, Refusal> refusals;  // by after_seq, cause and id
  };

  using Pages = std::map<std::pair<ClockKey, Stamp>, ClockPage>;

  [[nodiscard]] const std::map<StreamKey, Rows>& streams() const { return streams_; }
  [[nodiscard]] const Pages& pages() const { return pages_; }

  // How many of the device's messages have failed their checksum.
  [[nodiscard]] std::int64_t damaged(const std::string& device) const { return row_at(damaged_, device).value_or(0); }

  void scan(const SpanVisitor& visit) override {
    for (const auto& [key, rows] : streams_) {
      for (const auto& [last, span] : rows.spans) visit(rows.stream, span);
    }
  }

  void begin() override {}
  void commit() override { undo_.clear(); }
  void rollback() noexcept override {
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  }

  Device hold_device(const std::string& id) override { return row_at(devices_, id).value_or(Device{id}); }
  void put_device(const Device& device) override { change(devices_, device.id) = device; }

  Listening hold_listening() override { return listening_; }
  void put_listening(const Listening& listening) override {
    undo_.emplace_back([this, old = listening_] { listening_ = old; });
    listening_ = listening;
  }

  std::optional<Lane> find_lane(const StreamKey& key) override { return row_at(lanes_, LaneKey(key.device, key.lane)); }
  void put_lane(const Lane& lane) override { change(lanes_, LaneKey(lane.device, lane.name)) = lane; }

  [[nodiscard]] bool takes_parts() const override { return true; }
  std::optional<PartialReading> partial_reading(const StreamKey& key) override {
    return row_at(partial_readings_, LaneKey(key.device, key.lane));
  }
  void put_partial_reading(const StreamKey& key, const PartialReading& reading) override {
    change(partial_readings_, LaneKey(key.device, key.lane)) = reading;
  }

  std::optional<Stream> find_stream(const StreamKey& key) override {
    const auto found = streams_.find(key);
    if (found == streams_.end()) return std::nullopt;
    return found->second.stream;
  }

  std::optional<Stream> find_current_stream(const StreamKey& key) override {
    for (auto at = streams_.lower_bound({key.device, key.lane, ""}); at != streams_.end(); ++at) {
      if (at->first.device != key.device || at->first.lane != key.lane) break;
      if (at->second.stream.current) return at->second.stream;
    }
    return std::nullopt;
  }

  void put_stream(const Stream& stream) override {
    const auto [at, added] = streams_.try_emplace(stream.key);
    if (added) undo_.emplace_back([this, row = at] { streams_.erase(row); });
    undo_.emplace_back([&slot = at->second.stream, old = at->second.stream]() mutable { slot = std::move(old); });
    at->second.stream = stream;
  }

  std::vector<std::size_t> insert_readings(const StreamKey& key, const std::vector<Reading>& readings) override {
    auto& table = streams_.at(key).readings;
    std::vector<std::size_t> taken;
    for (std::size_t i = 0; i < readings.size(); ++i) {
      if (table.count(readings[i].seq) != 0) {
        taken.push_back(i);
      } else {
        change(table, readings[i].seq) = readings[i];
      }
    }
    return taken;
  }

  std::optional<Reading> find_reading(const StreamKey& key, Seq seq) override {
    return row_at(streams_.at(key).readings, seq);
  }

  void update_reading(const StreamKey& key, const Reading& reading) override {
    change(streams_.at(key).readings, reading.seq) = reading;
  }

  std::vector<ClockPage> clock_pages(const ClockKey& key, Stamp stamp, std::size_t around) override {
    auto first = pages_.upper_bound({key, stamp});
    auto end = first;
    for (std::size_t i = 0; i <= around && first != pages_.begin() && !(std::prev(first)->first.first < key); ++i)
      --first;
    for (std::size_t i = 0; i < around && end != pages_.end() && !(key < end->first.first); ++i) ++end;
    std::vector<ClockPage> found;
    for (; first != end; ++first) found.push_back(first->second);
    return found;
  }

  void put_clock_page(const ClockKey& key, const ClockPage& page) override {
    change(pages_, std::pair(key, page.from)) = page;
  }

  std::optional<std::pair<ClockKey, Stamp>> stale_clock_page() override {
    const auto found =
        std::find_if(pages_.begin(), pages_.end(), [](const auto& page) { return page.second.is_stale; });
    return found != pages_.end() ? std::optional(found->first) : std::nullopt;
  }

  std::vector<Reading> stamped_readings(const StreamKey& key, Range range, std::size_t limit) override {
    std::vector<Reading> found;
    const auto rows = streams_.find(key);
    if (rows == streams_.end()) return found;
    const auto& table = rows->second.readings;
    for (auto at = table.lower_bound(range.first); at != table.end() && at->first <= range.last && found.size() < limit;
         ++at) {
      if (at->second.stamp != 0) found.push_back(at->second);
    }
    return found;
  }

  std::optional<Reading> last_stamped_reading(const StreamKey& key, Range range) override {
    const auto rows = streams_.find(key);
    if (rows == streams_.end()) return std::nullopt;
    const auto& table = rows->second.readings;
    for (auto at = std::make_reverse_iterator(table.upper_bound(range.last));
         at != table.rend() && at->first >= range.first; ++at) {
      if (at->second.stamp != 0) return at->second;
    }
    return std::nullopt;
  }

  void update_time(const StreamKey& key, const Reading& reading) override { update_reading(key, reading); }

  std::vector<Reading> recent_conflicts(const StreamKey& key, Seq seq, std::size_t limit) override {
    const auto all = row_at(streams_.at(key).conflicts, seq).value_or(std::vector<Reading>());
    return {all.end() - static_cast<std::ptrdiff_t>(std::min(limit, all.size())), all.end()};
  }

  void add_conflict(const StreamKey& key, const Reading& reading) override {
    change(streams_.at(key).conflicts, reading.seq).push_back(reading);
  }

  void add_rejection(const StreamKey& key, const Rejection& rejection) override {
    auto& table = streams_.at(key).rejections;
    if (table.count(rejection.seq) == 0) change(table, rejection.seq) = rejection;
  }

  void put_refusal(const StreamKey& key, const Refusal& refusal) override {
    Refusal& row = change(streams_.at(key).refusals, std::tuple(refusal.after_seq, refusal.cause, refusal.id));
    const Seq until_seq = std::max(row.until_seq, refusal.until_seq);
    if (refusal.count > row.count) row = refusal;
    row.until_seq = until_seq;
  }

  void count_damaged(const std::string& device, std::int64_t messages, UnixMs /*now*/) override {
    if (devices_.count(device) != 0) change(damaged_, device) += messages;
  }

  std::optional<Span> next_span(const StreamKey& key, Seq seq) override {
    const auto& table = streams_.at(key).spans;
    const auto found = table.lower_bound(seq);
    if (found == table.end()) return std::nullopt;
    return found->second;
  }

  void put_span(const StreamKey& key, const Span& span) override {
    change(streams_.at(key).spans, span.range.last) = span;
  }

  void erase_span(const StreamKey& key, Seq last) override {
    auto& table = streams_.at(key).spans;
    remember(table, last);
    table.erase(last);
  }

 private:
  using LaneKey = std::pair<std::string, std::string>;

  template <typename Key, typename Row>
  static std::optional<Row> row_at(const std::map<Key, Row>& table, const Key& key) {
    const auto found = table.find(key);
    if (found == table.end()) return std::nullopt;
    return found->second;
  }

  // Arranges for a rollback to put this row back as it is now.
  template <typename Key, typename Row>
  void remember(std::map<Key, Row>& table, const Key& key) {
    undo_.emplace_back([&table, key, old = row_at(table, key)]() mutable {
      table.erase(key);
      if (old) table.emplace(key, std::move(*old));
    });
  }

  template <typename Key, typename Row>
  Row& change(std::map<Key, Row>& table, const Key& key) {
    remember(table, key);
    return table[key];
  }

  std::map<StreamKey, Rows> streams_;
  std::map<std::string, Device> devices_;
  std::map<std::string, std::int64_t> damaged_;
  std::map<LaneKey, Lane> lanes_;
  std::map<LaneKey, PartialReading> partial_readings_;
  Pages pages_;
  Listening listening_;
  std::vector<std::function<void()>> undo_;
};

}  // namespace larder::server
