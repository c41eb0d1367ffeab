// The real receiver over a database in RAM, as a client of a VirtualBroker, with the faults that a backend has.
#pragma once

#include <optional>

#include "../server/receiver.hpp"
#include "faulty_store.hpp"
#include "virtual_client.hpp"

namespace larder::testing {

struct ReceiverOptions {
  int64_t commit_ms = 10;          // all that arrives meanwhile shares the next commit
  double time_answers_lost = 0;    // the share of time requests that get no answer
  bool four_key_receipts = false;  // JSON receipts lack `through` and `now`, like those from a broker rule
  std::string prefix = "larder";
  std::string client_id = "larder-receiver";  // each receiver on a broker needs its own
  uint32_t round_trip_ms = 2;                 // to the broker
  uint32_t other_databases = 0;               // on this broker; receipts tell devices of them
  bool sees_steps = true;                     // of its clock; false is as if it had been restarted at each
};

class VirtualReceiver final : private Inbox {
 public:
  using Watcher = std::function<void(const std::vector<server::Message>& messages, const server::Outcome& outcome)>;

  VirtualReceiver(Timeline& timeline, VirtualBroker& broker, ReceiverOptions options = ReceiverOptions(),
                  uint64_t seed = 1)
      : timeline_(timeline),
        options_(std::move(options)),
        dice_(seed),
        link_(timeline, LinkOptions{options_.round_trip_ms}),
        client_(link_, broker, ClientOptions{false, SIZE_MAX}),
        turn_(timeline, [this] { take_turn(); }) {
    restore(std::make_unique<server::MemoryStore>());
    broker.exempt(options_.client_id);
    client_.on_news([this] {
      if (!turn_.is_set()) turn_.set_after(0);
    });
    turn_.set_after(0);
  }

  [[nodiscard]] server::MemoryStore& store() const { return *store_; }
  [[nodiscard]] const server::Topics& topics() const { return receiver_->topics(); }

  // `watcher` is called after each commit.
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }

  // Kills the receiver, which loses what it has acknowledged but not committed, and restarts it after `ms`.
  void stop(int64_t ms) {
    client_.cut_power();
    link_.reset();
    messages_.clear();
    start_receiver(*store_);
    is_subscribed_ = false;
    back_ms_ = std::max(back_ms_, timeline_.now_ms() + ms);
    turn_.set_after(back_ms_ - timeline_.now_ms());
  }

  // Puts the receiver's clock `offset_ms` ahead, or behind if that is negative, for the next `ms`.
  void set_clock_wrong(int64_t offset_ms, int64_t ms) {
    offset_ms_ = offset_ms;
    wrong_until_ms_ = timeline_.now_ms() + ms;
    watch_clock();
    timeline_.after(ms, [this] { watch_clock(); });
  }

  // For the next `ms`, the database fails on every new reading, though it takes repeats, losses and probes.
  void fail_on_new_rows(int64_t ms) {
    fail_on_values(ms, [](const auto& /*key*/, const auto& /*reading*/) { return true; });
  }

  // The same, but only on the readings for which `fails` is true.
  void fail_on_values(int64_t ms, FaultyStore::Test fails) {
    fails_ = std::move(fails);
    fails_until_ms_ = timeline_.now_ms() + ms;
  }

  // Returns the time by the receiver's own clock.
  [[nodiscard]] int64_t unix_ms() const {
    return timeline_.unix_ms() + (timeline_.now_ms() < wrong_until_ms_ ? offset_ms_ : 0);
  }

  // Restarts a stopped receiver now, puts its clock right, and mends its database.
  void heal() {
    back_ms_ = wrong_until_ms_ = fails_until_ms_ = 0;
    watch_clock();
    turn_.set_after(0);
  }

  // Returns a copy of the database, which restore() puts back.
  [[nodiscard]] std::unique_ptr<server::MemoryStore> back_up() const {
    auto copy = std::make_unique<server::MemoryStore>();
    copy_rows(*store_, *copy);
    return copy;
  }

  void restore(std::unique_ptr<server::MemoryStore> backup) {
    auto store = std::make_unique<FaultyStore>();
    copy_rows(*backup, *store);
    start_receiver(*store);
    store_ = std::move(store);
  }

 private:
  static constexpr int64_t retry_ms = 1000;

  void start_receiver(server::MemoryStore& store) {
    receiver_.emplace(store, options_.prefix);
    receiver_->set_other_databases(options_.other_databases);
    watch_clock();
  }

  void watch_clock() {
    if (options_.sees_steps) receiver_->watch_clock(unix_ms(), timeline_.now_ms());
  }

  static void copy_rows(const server::MemoryStore& from, server::MemoryStore& to) {
    for (const auto& [key, rows] : from.streams()) {
      to.put_stream(rows.stream);
      for (const auto& [seq, reading] : rows.readings) to.insert_readings(key, {reading});
      for (const auto& [last, span] : rows.spans) to.put_span(key, span);
      for (const auto& [name, refusal] : rows.refusals) to.put_refusal(key, refusal);
    }
    for (const auto& [place, page] : from.pages()) to.put_clock_page(place.first, page);
    to.commit();
  }

  void take_turn() {
    if (!messages_.empty()) commit();
    const LinkState state = client_.poll(*this);
    if (state == LinkState::down) return reconnect();
    if (state == LinkState::up && !is_subscribed_) is_subscribed_ = client_.subscribe(topics().subscription().c_str());
    if (!messages_.empty()) turn_.set_after(options_.commit_ms);
  }

  void reconnect() {
    is_subscribed_ = false;
    if (timeline_.now_ms() < back_ms_) return turn_.set_after(back_ms_ - timeline_.now_ms());
    back_ms_ = timeline_.now_ms() + retry_ms;
    client_.connect(Session{options_.client_id.c_str(), nullptr, nullptr, UINT32_MAX, 0});
  }

  void commit() {
    const std::vector<server::Message> messages = std::exchange(messages_, {});
    store_->fail_on(timeline_.now_ms() < fails_until_ms_ ? fails_ : nullptr);
    watch_clock();
    server::Outcome outcome = receiver_->handle(messages, unix_ms());
    while (receiver_->has_work()) outcome.redated.merge(receiver_->handle({}, unix_ms()).redated);
    if (watcher_) watcher_(messages, outcome);
    for (server::Message& reply : outcome.replies) {
      const std::string leaf = reply.topic.substr(reply.topic.rfind('/') + 1);
      if (leaf == "time" && dice_.chance(options_.time_answers_lost)) continue;
      if (leaf == "receipt" && options_.four_key_receipts && !server::is_compact(reply.payload)) {
        const size_t token = reply.payload.rfind(",\"token\":");
        const size_t end = std::min(reply.payload.rfind(",\"crc\":"), reply.payload.size() - 1);
        reply.payload = reply.payload.substr(0, reply.payload.find(",\"through\":")) +
                        reply.payload.substr(token, end - token) + '}';
      }
      client_.publish(Message{reply.topic.c_str(), reply.payload.data(), reply.payload.size(), 0, 0, reply.retained});
    }
  }

  bool on_message(const char* topic, const void* payload, size_t size) override {
    messages_.push_back({topic, std::string(static_cast<const char*>(payload), size)});
    return true;
  }

  void on_puback(uint32_t /*tag*/) override {}

  Timeline& timeline_;
  ReceiverOptions options_;
  Dice dice_;
  FaultyLink link_;
  VirtualClient client_;
  Alarm turn_;
  Watcher watcher_;
  std::unique_ptr<FaultyStore> store_;
  FaultyStore::Test fails_;
  std::optional<server::Receiver> receiver_;
  std::vector<server::Message> messages_;
  int64_t back_ms_ = 0;  // no attempt to connect before this
  int64_t offset_ms_ = 0;
  int64_t wrong_until_ms_ = 0;
  int64_t fails_until_ms_ = 0;
  bool is_subscribed_ = false;
};

}  // namespace larder::testing
