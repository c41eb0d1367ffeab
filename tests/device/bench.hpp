// One node wired to the real receiver in virtual time, over a wire that a test can delay, cut and tamper with.
#pragma once

#include <deque>
#include <functional>
#include <larder/larder.hpp>
#include <larder/server/ledger.hpp>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <larder/testing/insight.hpp>
#include <larder/testing/virtual_board.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"

namespace device_bench {

using nlohmann::json;

constexpr int64_t second = 1000;
constexpr int64_t minute = 60 * second;
constexpr int64_t hour = 60 * minute;
constexpr int64_t day = 24 * hour;

struct Soil {
  uint32_t number = 0;
  int16_t temp_c = 117;

  void describe(larder::Fields& fields) const {
    fields.integer("number", number);
    fields.fixed("temp_c", temp_c, 1);
  }
};

struct Packet {
  int64_t at_ms;
  std::string topic;
  std::string payload;
  uint32_t expiry_s = 0;
  uint32_t tag = 0;
  bool retain = false;

  [[nodiscard]] bool is(const std::string& part) const { return topic.find(part) != std::string::npos; }

  // Without its checksum.
  [[nodiscard]] json body() const {
    json parsed = json::parse(payload);
    if (parsed.is_object()) parsed.erase("crc");
    return parsed;
  }
};

// Returns false to drop the packet, and may change it.
using Filter = std::function<bool(Packet&)>;

// The adapter, and the network behind it.
struct Wire {
  static constexpr bool shows_puback = true;

  larder::LinkState poll(larder::Inbox& inbox) {
    ++calls;
    if (!reachable) drop();
    for (; !late.empty() && late.front().at_ms <= board.unix_ms(); late.pop_front()) {
      if (subscribed)
        inbox.on_message(late.front().topic.c_str(), late.front().payload.data(), late.front().payload.size());
    }
    for (; !down.empty() && down.front().at_ms <= board.unix_ms(); down.pop_front()) {
      const Packet& packet = down.front();
      if (packet.tag != 0) inbox.on_puback(packet.tag);
      if (packet.tag == 0 && subscribed)
        inbox.on_message(packet.topic.c_str(), packet.payload.data(), packet.payload.size());
    }
    return connected ? larder::LinkState::up : larder::LinkState::down;
  }

  bool subscribe(const char* /*filter*/) {
    ++calls;
    return subscribed = connected;
  }

  bool publish(const larder::Message& message) {
    ++calls;
    if (message.size > 1000 && up.size() + down.size() >= room) {
      ++refused;
      return false;
    }
    sent.push_back({board.unix_ms(),
                    message.topic,
                    {message.payload, message.size},
                    message.expiry_s,
                    message.tag,
                    message.retain});
    up.push_back(sent.back());
    up.back().at_ms += up_ms;
    return connected;
  }

  void set_needs(const larder::Needs& its_needs) { needs = its_needs; }

  void connect(const larder::Session& session) {
    if (session.will_topic != nullptr) will = {0, session.will_topic, session.will_payload};
    connects.push_back(board.unix_ms());
    connected = reachable;
  }

  void disconnect() {
    connected = subscribed = false;
    down.clear();
    late.clear();
  }

  // All that waited in the broker reaches the receiver at once.
  void end_delay() {
    up_ms = 100;
    for (Packet& packet : up) packet.at_ms = board.unix_ms();
  }

  void drop() {
    disconnect();
    up.clear();
  }

  larder::testing::VirtualBoard& board;
  bool reachable = true;
  bool connected = false;
  bool subscribed = false;
  int64_t up_ms = 100;
  int64_t down_ms = 100;
  size_t calls = 0;
  std::deque<Packet> up{};
  std::deque<Packet> down{};
  std::deque<Packet> late{};  // from a second receiver
  size_t room = SIZE_MAX;     // a large message is refused while this many are on their way
  size_t refused = 0;
  std::vector<Packet> sent{};
  std::vector<int64_t> connects{};
  Packet will{};
  larder::Needs needs{};
};

// RAM that can stop answering.
struct Chip : larder::RamFlash {
  explicit Chip(std::vector<uint8_t>& memory) : RamFlash(memory.data(), memory.size()) {}

  bool read(uint32_t offset, void* out, size_t size) const {
    return !(is_unreadable && is_unreadable(offset, size)) && RamFlash::read(offset, out, size);
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    return has_power && RamFlash::program(offset, data, size);
  }

  bool erase(uint32_t sector) {
    if (before_erase) before_erase(sector);
    return has_power && RamFlash::erase(sector);
  }

  std::function<bool(uint32_t, size_t)> is_unreadable;
  std::function<void(uint32_t)> before_erase;
  bool has_power = true;
};

// Like a backend of a team's own, it takes no reading in parts.
struct WholeStore : larder::server::MemoryStore {
  [[nodiscard]] bool takes_parts() const override { return false; }
};

template <class Node = larder::Node<Soil>>
struct Bench {
  explicit Bench(size_t sectors = 64) : memory(sectors * 4096, 0xFF) {
    config.run_connection = true;
    config.pace = larder::eager_pace();
  }

  // Without `tick_ran_on`, as after a power cut.
  void boot(bool tick_ran_on = false) {
    wire.drop();
    if (!tick_ran_on) board.set_tick_ms(first_tick_ms);
    config.tick_ran_on = tick_ran_on;
    node = std::make_unique<Node>(chip, wire, board, buffer.data(), buffer.size(), main);
    if (before_begin) before_begin(*node);
    REQUIRE(node->begin(config) == larder::Status::ok);
  }

  void take(size_t count = 1, int64_t then_ms = 0) {
    for (; count > 0; --count) {
      REQUIRE(node->append(Soil{static_cast<uint32_t>(taken_at.size())}) == larder::Status::ok);
      taken_at.push_back(board.unix_ms());
      if (then_ms != 0) run(then_ms);
    }
  }

  // Polls only when the node or the wire has something to do, so every test also checks quiet_ms().
  bool run_until(const std::function<bool()>& done, int64_t limit_ms) {
    for (const int64_t end_ms = board.unix_ms() + limit_ms;;) {
      deliver();
      node->poll();
      if (done()) return true;
      if (board.unix_ms() >= end_ms) return false;
      int64_t next_ms = std::min(end_ms, board.unix_ms() + node->quiet_ms());
      if (!wire.up.empty()) next_ms = std::min(next_ms, wire.up.front().at_ms);
      if (!wire.down.empty()) next_ms = std::min(next_ms, wire.down.front().at_ms);
      if (!wire.late.empty()) next_ms = std::min(next_ms, wire.late.front().at_ms);
      if (wire.connected && node->health() == larder::Health::offline) next_ms = 0;
      board.advance(std::max<int64_t>(1, next_ms - board.unix_ms()));
    }
  }

  void run(int64_t ms) {
    run_until([] { return false; }, ms);
  }

  bool drain(int64_t limit_ms = hour) {
    return run_until([this] { return node->health() != larder::Health::offline && node->may_sleep(); }, limit_ms);
  }

  void deliver() {
    for (; !wire.up.empty() && wire.up.front().at_ms <= board.unix_ms(); wire.up.pop_front()) {
      Packet packet = wire.up.front();
      const int64_t due_ms = board.unix_ms() + wire.down_ms;
      if (packet.tag != 0) wire.down.push_back({due_ms, "", "", 0, packet.tag});
      if (on_up && !on_up(packet)) continue;
      const auto outcome = handle({{packet.topic, packet.payload}});
      if (!is_noisy && !outcome.notices.empty() && !larder::server::is_clock_notice(outcome.notices[0]))
        FAIL(outcome.notices[0]);
      for (const auto& reply : outcome.replies) {
        Packet answer{due_ms, reply.topic, reply.payload};
        if (wire.connected && (!on_down || on_down(answer))) wire.down.push_back(answer);
      }
    }
  }

  larder::server::Outcome handle(const std::vector<larder::server::Message>& messages) {
    const int64_t now_ms = board.unix_ms() + receiver_lead_ms;
    receiver().watch_clock(now_ms, board.unix_ms());
    larder::server::Outcome outcome = receiver().handle(messages, now_ms);
    while (receiver().has_work()) outcome.redated.merge(receiver().handle({}, now_ms).redated);
    return outcome;
  }

  // The receiver's clock is this far ahead from now on.
  void step_receiver(int64_t lead_ms) {
    handle({});
    receiver_lead_ms = lead_ms;
    handle({});
  }

  // It starts afresh with each store.
  larder::server::Receiver& receiver() {
    if (std::exchange(served, store.get()) != store.get()) running = std::make_unique<larder::server::Receiver>(*store);
    return *running;
  }

  // From the answer to the probe that tells of a refusal.
  void learn_that_parts_are_not_taken() {
    store = std::make_unique<WholeStore>();
    boot();
    node->count_refused();
    run(second);
  }

  void restart_receiver() { served = nullptr; }

  bool tell(const std::string& level, const std::string& payload) {
    return node->on_message(("larder/probe-1/down/" + level).c_str(), payload.data(), payload.size());
  }

  // The batches that carried readings or losses, in the order sent.
  [[nodiscard]] std::vector<Packet> batches() const {
    std::vector<Packet> found;
    for (const Packet& packet : wire.sent) {
      if (packet.is("/data/") && packet.body()["last"] >= packet.body()["first"]) found.push_back(packet);
    }
    return found;
  }

  [[nodiscard]] size_t count_sent(const std::string& part) const {
    return static_cast<size_t>(std::count_if(wire.sent.begin(), wire.sent.end(), [&](auto& p) { return p.is(part); }));
  }

  [[nodiscard]] std::vector<larder::server::Reading> stored(const std::string& lane = "main") const {
    std::vector<larder::server::Reading> found;
    for (const auto& [key, rows] : store->streams()) {
      if (key.lane != lane) continue;
      for (const auto& [seq, reading] : rows.readings) found.push_back(reading);
    }
    return found;
  }

  [[nodiscard]] larder::server::Tally tally() const { return larder::server::read_ledger(*store).total; }

  // How far the stored time of a Soil reading is from the truth.
  [[nodiscard]] int64_t error_ms(const larder::server::Reading& reading) const {
    return std::abs(reading.ts - taken_at.at(json::parse(reading.payload)["number"]));
  }

  void require_all_stored() const {
    const auto readings = stored();
    REQUIRE(readings.size() == taken_at.size());
    for (size_t i = 0; i < readings.size(); ++i) REQUIRE(json::parse(readings[i].payload)["number"] == i);
    REQUIRE(tally().lost + tally().pending + tally().conflicts == 0);
  }

  // Every time is within its bound, and none runs backwards. Returns how many are synced.
  size_t require_true_bounds() const {
    require_all_stored();
    size_t synced = 0;
    int64_t last_ms = 0;
    for (const auto& reading : stored()) {
      CAPTURE(reading.seq, reading.time_quality, reading.ts_error_ms.value_or(-1));
      const bool is_synced = reading.time_quality == larder::server::TimeQuality::synced;
      REQUIRE(error_ms(reading) <= reading.ts_error_ms.value_or(INT64_MAX));
      REQUIRE(is_synced == (reading.ts_error_ms.value_or(INT64_MAX) <= larder::synced_within_ms));
      REQUIRE(reading.ts >= std::exchange(last_ms, reading.ts));
      synced += is_synced ? 1U : 0U;
    }
    return synced;
  }

  [[nodiscard]] int64_t worst_error_ms() const {
    int64_t worst = 0;
    for (const auto& reading : stored()) worst = std::max(worst, error_ms(reading));
    return worst;
  }

  // A row without a bound counts as the widest.
  [[nodiscard]] int64_t widest_bound_ms() const {
    int64_t widest = 0;
    for (const auto& reading : stored()) widest = std::max(widest, reading.ts_error_ms.value_or(INT64_MAX));
    return widest;
  }

  std::vector<uint8_t> memory;
  std::vector<char> buffer = std::vector<char>(4096);
  Chip chip{memory};
  larder::testing::VirtualBoard board;
  Wire wire{board};
  larder::Config config{"probe-1"};
  larder::LaneOptions main;
  uint32_t first_tick_ms = 0;
  std::function<void(Node&)> before_begin;
  std::unique_ptr<Node> node;
  std::unique_ptr<larder::server::MemoryStore> store = std::make_unique<larder::server::MemoryStore>();
  std::unique_ptr<larder::server::Receiver> running;
  const larder::server::MemoryStore* served = nullptr;
  int64_t receiver_lead_ms = 0;
  bool is_noisy = false;  // so messages may be malformed
  Filter on_up;
  Filter on_down;
  std::vector<int64_t> taken_at;
};

// A broker rule that echoes four keys and knows no time.
inline bool four_keys_only(Packet& packet) {
  json body = packet.body();
  body.erase("through");
  body.erase("now");
  packet.payload = body.dump();
  return packet.is("receipt");
}

inline bool drop_all(Packet& /*packet*/) { return false; }

inline std::string receipt_for(const json& batch) {
  return json{
      {"stream", batch["stream"]}, {"first", batch["first"]}, {"last", batch["last"]}, {"token", batch["token"]}}
      .dump();
}

}  // namespace device_bench
