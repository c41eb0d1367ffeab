// A node that takes commands, on strict flash, with a backend that only tells the time.
#pragma once

#include <larder/testing/strict_flash.hpp>
#include <map>

#include "bench.hpp"

namespace device_bench {

using Texts = std::vector<std::string>;

// The name is the id, so that the handler can count runs by id.
inline std::string command_text(const std::string& id, int64_t expires_ms) {
  return json{{"id", id}, {"expires", expires_ms}, {"name", id}, {"args", json::object()}}.dump();
}

// A client that can fall behind.
struct SlowWire : Wire {
  bool publish(const larder::Message& message) { return !is_behind && Wire::publish(message); }

  bool is_behind = false;
};

template <size_t Ids = 32>
struct Valve {
  using Handler = std::function<larder::CommandResult(const larder::Command&)>;

  explicit Valve(larder::FlashGeometry geometry = {1024, 10, 1, 0xFF}, uint64_t seed = 1) : flash(geometry, seed) {
    config.run_connection = true;
    config.pace = larder::eager_pace();
  }

  // As after a power cut. False if power failed again.
  bool try_boot() {
    wire.drop();
    board.set_tick_ms(0);
    node = std::make_unique<larder::Node<Soil>>(flash, wire, board, buffer);
    commands = std::make_unique<larder::Commands<Ids>>(*node, handler);
    const larder::Status status = node->begin(config);
    if (flash.has_power()) REQUIRE(status == larder::Status::ok);
    return flash.has_power();
  }

  void boot() {
    flash.restore_power();
    REQUIRE(try_boot());
    run(100);
  }

  // Stops when power fails.
  void run(int64_t ms) {
    for (const int64_t end_ms = board.unix_ms() + ms; flash.has_power() && board.unix_ms() < end_ms;) {
      node->poll();
      if (!flash.has_power()) return;
      serve();
      board.advance(commands->is_busy() ? 0 : 50);
      if (commands->is_busy() && ++spins % 100 == 0) board.advance(50);
    }
  }

  void serve() {
    for (; !wire.up.empty(); wire.up.pop_front()) {
      const Packet& packet = wire.up.front();
      if (packet.is("/up/result")) results.push_back(packet.body());
      if (packet.is("/up/time") && tells_time) {
        const json answer = {{"token", packet.body()["token"]}, {"now", now()}};
        wire.down.push_back({board.unix_ms() + 50, "larder/valve-1/down/time", answer.dump()});
      }
    }
  }

  // What the backend believes the time is.
  [[nodiscard]] int64_t now() const { return board.unix_ms() + clock_step_ms; }

  void tell(const std::string& payload) {
    node->on_message("larder/valve-1/down/command", payload.data(), payload.size());
  }

  // Every result since the last call, each as "outcome" or "outcome/why".
  Texts take_results() {
    Texts found;
    for (const json& result : std::exchange(results, {})) {
      found.push_back(result.value("outcome", "") + (result.contains("why") ? "/" + result.value("why", "") : ""));
    }
    return found;
  }

  // The one result that a message gets; empty if there is none.
  std::string ask(const std::string& payload) {
    tell(payload);
    run(200);
    const Texts found = take_results();
    REQUIRE(found.size() <= 1);
    return found.empty() ? "" : found[0];
  }

  std::string ask(const std::string& id, int64_t expires_ms) { return ask(command_text(id, expires_ms)); }

  [[nodiscard]] size_t runs_of(const std::string& id) const {
    return static_cast<size_t>(std::count(runs.begin(), runs.end(), id));
  }

  larder::testing::StrictFlash flash;
  larder::testing::VirtualBoard board;
  SlowWire wire{{board}};
  char buffer[1024] = {};
  larder::Config config{"valve-1"};
  Handler act = [](const larder::Command&) { return larder::CommandResult::done; };
  Handler handler = [this](const larder::Command& given) {
    runs.emplace_back(given.name());
    return act(given);
  };
  std::unique_ptr<larder::Node<Soil>> node;
  std::unique_ptr<larder::Commands<Ids>> commands;
  bool tells_time = true;
  int64_t clock_step_ms = 0;
  size_t spins = 0;
  Texts runs;
  std::vector<json> results;
};

}  // namespace device_bench
