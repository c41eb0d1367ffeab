// What runs on a simulated device, in each design. A Firmware is the RAM of one boot; Hardware is what outlasts it.
#pragma once

#include <larder/node/wake.hpp>
#include <larder/testing/encrypted_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <variant>

#include "simulate/checker.hpp"
#include "simulate/sample.hpp"

namespace larder::sim {

struct Hardware {
  testing::StrictFlash& flash() {
    return std::visit([](auto& one) -> testing::StrictFlash& { return one; }, chip);
  }

  std::string name;
  std::variant<testing::StrictFlash, testing::EncryptedFlash> chip;
  testing::VirtualBoard board;
  testing::VirtualClient client;
  std::vector<uint32_t> counters;  // for no-queue: numbers each lane's readings, so that its losses can be counted
  Carry carry;
  TimeWitness witness;
  int64_t awake_ms;  // the longest wake
  std::function<void(const Message&)> on_publish{};
  bool is_reordered = false;    // its firmware adds the lanes from the last to the first
  bool is_rolled_back = false;  // its firmware lacks the last lane, unless that is the only one
};

class Firmware {
 public:
  virtual ~Firmware() = default;

  virtual Status begin(bool tick_ran_on) = 0;
  virtual Status append(size_t lane, const Sample& sample) = 0;
  virtual void set_time(int64_t unix_ms) = 0;
  virtual uint32_t poll() = 0;  // returns the ticks for which the next can wait
  virtual bool may_sleep() = 0;
  virtual void sleep() = 0;
  [[nodiscard]] virtual Stamp now() const { return 0; }
  [[nodiscard]] virtual bool has_lane(size_t /*lane*/) const { return true; }
  [[nodiscard]] virtual std::optional<LaneView> view(size_t lane) const = 0;  // none while its journal is not open
};

// The real larder::Node, freeing readings on receipts or on PUBACKs.
std::unique_ptr<Firmware> node_firmware(const Scenario& scenario, Hardware& hardware, bool frees_on_puback);

// Publishes each reading once if it is connected, and forgets it.
std::unique_ptr<Firmware> no_queue_firmware(const Scenario& scenario, Hardware& hardware);

}  // namespace larder::sim
