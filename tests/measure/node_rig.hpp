// A default node on simulated flash, wired to the real receiver in virtual time. It counts, and does not time.
#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <larder/larder.hpp>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <larder/testing/strict_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <nlohmann/json.hpp>
#include <set>

namespace larder::measure {

using Json = nlohmann::ordered_json;

inline double each(uint64_t total, size_t count) {
  return std::round(10.0 * static_cast<double>(total) / static_cast<double>(count)) / 10;
}

// Counts whole PUBLISH and SUBSCRIBE packets, in both directions. Connecting takes two round trips.
class CountingLink {
 public:
  static constexpr int64_t round_trip_ms = 600;

  explicit CountingLink(const testing::VirtualBoard& board) : board_(board) {}

  LinkState poll(Inbox& inbox) {
    for (; !replies_.empty() && replies_.front().first <= board_.unix_ms(); replies_.pop_front()) {
      const server::Message& reply = replies_.front().second;
      inbox.on_message(reply.topic.c_str(), reply.payload.data(), reply.payload.size());
    }
    return up_at_ms_ <= board_.unix_ms() ? LinkState::up
           : up_at_ms_ == INT64_MAX      ? LinkState::down
                                         : LinkState::connecting;
  }

  bool subscribe(const char* filter) {
    count(strlen(filter) + 5);
    return true;
  }

  bool publish(const Message& message) {
    count(strlen(message.topic) + 2 + message.size);
    const server::Message sent = {message.topic, {message.payload, message.size}};
    for (const server::Message& reply : receiver_.handle({sent}, board_.unix_ms() + round_trip_ms / 2).replies) {
      count(reply.topic.size() + 2 + reply.payload.size());
      replies_.emplace_back(board_.unix_ms() + round_trip_ms, reply);
    }
    return true;
  }

  void connect(const Session& /*session*/) { up_at_ms_ = board_.unix_ms() + 2 * round_trip_ms; }

  void disconnect() {
    up_at_ms_ = INT64_MAX;
    replies_.clear();
  }

  [[nodiscard]] bool is_busy() const { return !replies_.empty() || up_at_ms_ + 10 > board_.unix_ms(); }
  [[nodiscard]] const auto& readings() const { return store_.streams().begin()->second.readings; }
  [[nodiscard]] size_t children() const {
    std::set<std::string> names;
    for (const auto& row : readings()) names.insert(row.second.child);
    return names.size();
  }
  [[nodiscard]] size_t synced() const {
    return static_cast<size_t>(std::count_if(readings().begin(), readings().end(), [](const auto& row) {
      return row.second.time_quality == server::TimeQuality::synced;
    }));
  }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  void count(size_t size) { bytes_ += 1 + size + (size < 128 ? 1 : size < 16384 ? 2 : 3); }

  const testing::VirtualBoard& board_;
  server::MemoryStore store_;
  server::Receiver receiver_{store_};
  std::deque<std::pair<int64_t, server::Message>> replies_;
  int64_t up_at_ms_ = INT64_MAX;
  uint64_t bytes_ = 0;
};

template <class Struct>
class NodeRig {
 public:
  using Append = std::function<Status(Node<Struct>& node, size_t number)>;

  NodeRig(Append append, const Encoder& encoder) : append_(std::move(append)) {
    config_.run_connection = true;
    config_.encoder = encoder;
  }

  Json online(size_t readings) {
    boot(false);
    for (size_t i = 0; i < readings; ++i) {
      require(take());
      for (node_->poll(); board_.unix_ms() + 20 + node_->quiet_ms() < next_ms_ + period_ms || link_.is_busy();
           node_->poll())
        board_.advance(link_.is_busy() ? 10 : node_->quiet_ms() + 1);
      await_next();
    }
    return {{"online_flash_bytes", each(flash_.counters().bytes_programmed, readings)},
            {"online_wire_bytes", each(link_.bytes(), readings)},
            {"online_synced_percent", each(100 * link_.synced(), readings)}};
  }

  Json wakes(size_t count) {
    config_.pace = eager_pace();
    uint64_t awake_ms = 0;
    for (size_t i = 0; i < count; ++i) {
      boot(i != 0);
      Wake wake(*node_, carry_, WakePlan{period_ms / 1000});
      require(take());
      for (; wake.poll(); ++awake_ms) board_.advance(1);
      wake.finish();
      await_next();
      if (i == 0) first_read_bytes_ = flash_.counters().bytes_read;  // of a blank region
    }
    return {{"wake_flash_read_bytes", each(flash_.counters().bytes_read - first_read_bytes_, count - 1)},
            {"wake_wire_bytes", each(link_.bytes(), count)},
            {"wake_ms_at_600", each(awake_ms, count)},
            {"wake_synced_percent", each(100 * link_.synced(), count)}};
  }

  Json backlog() {
    config_.pace = eager_pace();
    boot(false);
    while (take()) await_next();
    const uint32_t held = node_->pending();
    const int64_t start_ms = board_.unix_ms();
    const uint64_t read_before = flash_.counters().bytes_read;
    drain();
    return {{"capacity", held},
            {"backlog_wire_bytes", each(link_.bytes(), held)},
            {"backlog_flash_read_bytes", each(flash_.counters().bytes_read - read_before, held)},
            {"backlog_readings_per_s_at_600",
             each(uint64_t{held} * 1000, static_cast<size_t>(board_.unix_ms() - start_ms))}};
  }

  uint32_t capacity_asleep() {
    for (boot(false); take(); boot(true)) {
      node_->sleep(period_ms / 1000);
      await_next();
    }
    return node_->pending();
  }

 private:
  static constexpr uint32_t period_ms = 900'000;

  static void require(Status status) {
    if (!status) throw std::runtime_error(status.c_str());
  }

  void boot(bool tick_ran_on) {
    config_.tick_ran_on = tick_ran_on;
    node_ = std::make_unique<Node<Struct>>(flash_, link_, board_, buffer_.data(), buffer_.size());
    require(node_->begin(config_));
  }

  Status take() { return append_(*node_, taken_++); }

  void drain() {
    for (node_->poll(); node_->health() == Health::offline || !node_->may_sleep(); node_->poll()) board_.advance(10);
  }

  // Give or take 20 ms.
  void await_next() {
    next_ms_ += period_ms;
    board_.advance(next_ms_ - 20 + dice_.below(41) - board_.unix_ms());
  }

  Append append_;
  testing::StrictFlash flash_{{4096, 64, 1, 0xFF}};
  testing::VirtualBoard board_;
  testing::Dice dice_{1};
  CountingLink link_{board_};
  Config config_{"orchard-17"};
  Carry carry_{};
  std::array<char, 4096> buffer_{};
  std::unique_ptr<Node<Struct>> node_;
  int64_t next_ms_ = board_.unix_ms();
  size_t taken_ = 0;
  uint64_t first_read_bytes_ = 0;
};

}  // namespace larder::measure
