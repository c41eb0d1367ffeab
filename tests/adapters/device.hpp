// A whole node on a client, in real time, and the stalling link that it has to get its readings through.
#pragma once

#include <larder/flash/ram_flash.hpp>
#include <larder/larder.hpp>
#include <optional>
#include <random>
#include <vector>

#include "rig/rig.hpp"
#include "rig/wait.hpp"

namespace larder::test {

struct Numbered {
  uint32_t n;
  void describe(Fields& fields) const { fields.integer("n", n); }
};

// It reconnects at once, so that every stall finds a connection.
inline Config hasty_config(bool run_connection) {
  Config config("sensor-1");
  config.run_connection = run_connection;
  config.pace = eager_pace();
  config.pace.min_reconnect_ms = config.pace.max_reconnect_ms = 50;
  return config;
}

struct WallBoard {
  int64_t skipped_ms = 0;
  std::random_device random;

  [[nodiscard]] uint32_t tick_ms() const {
    return static_cast<uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1) +
                                 skipped_ms);
  }
  uint32_t entropy() { return random(); }
};

// What outlives a reboot.
struct Hardware {
  std::vector<uint8_t> cells = std::vector<uint8_t>(size_t{64} << 10, 0xFF);
  RamFlash flash{cells.data(), cells.size()};
  WallBoard board;
  uint32_t taken = 0;
};

template <class Subject>
class Device {
 public:
  Device(Hardware& hardware, int port, const LaneOptions& lane = LaneOptions())
      : subject(static_cast<uint16_t>(port)),
        node(hardware.flash, subject.adapter(), hardware.board, buffer_, lane),
        hardware_(hardware) {
    subject.listen(node);
  }

  [[nodiscard]] bool take(size_t count = 1) {
    for (size_t i = 0; i < count; ++i) {
      if (!node.append(Numbered{++hardware_.taken})) return false;
    }
    return true;
  }

  template <class Condition>
  [[nodiscard]] bool until(Condition condition) {
    const auto deadline = std::chrono::steady_clock::now() + rig::patience;
    for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      subject.pump();
      node.poll();
      if (condition()) return true;
    }
    return false;
  }
  [[nodiscard]] bool drain() {
    return until([&] { return node.may_sleep(); });
  }
  [[nodiscard]] bool run_for(std::chrono::milliseconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    return until([&] { return std::chrono::steady_clock::now() >= end; });
  }

 private:
  char buffer_[4096] = {};

 public:
  Subject subject;
  Node<Numbered> node;

 private:
  Hardware& hardware_;
};

// A reading every 10 ms. In every hundred, the link stalls for the last 20 and is then reset.
// Returns how many stalls swallowed a batch that the client had taken, or -1 if the node failed.
template <class Subject>
int take_through_stalls(Device<Subject>& device, rig::Link& link, int count) {
  int swallowed = 0;
  for (int n = 1; n <= count; ++n) {
    if (!device.take() || !device.run_for(std::chrono::milliseconds(10))) return -1;
    if (n == 80 && !device.drain()) return -1;  // however busy the machine, the first stall finds the node sending
    if (n % 100 == 80) link.stall();
    if (n % 100 != 0) continue;
    if (link.held_requests().find("\"values\"") != std::string::npos) ++swallowed;
    link.reset();
  }
  return device.drain() ? swallowed : -1;
}

// "rows, rows whose value is their seq, losses, conflicts"
inline std::vector<std::string> tally(const rig::Rig& rig) {
  return rig::Database(rig.layout().database)
      .run(
          "SELECT count(*), sum(json_extract(payload, '$.n') = seq), (SELECT count(*) FROM losses), "
          "(SELECT count(*) FROM conflicts) FROM readings")
      .at(0);
}

inline std::vector<std::string> exactly(size_t count) {
  return {std::to_string(count), std::to_string(count), "0", "0"};
}

}  // namespace larder::test
