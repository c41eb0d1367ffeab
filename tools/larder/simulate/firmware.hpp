// What runs on a simulated device, in each design. A Firmware is the RAM of one boot.
#pragma once

#include <larder/testing/sim/device.hpp>

#include "simulate/sample.hpp"

namespace larder::sim {

// What the firmware of each boot is made from.
struct Build {
  const Scenario& scenario;
  Hardware& hardware;
  int64_t awake_ms;          // the longest wake
  int64_t between_wakes_ms;  // on average
  std::function<void(const Message&)> on_publish;
  std::vector<uint32_t> counters;  // for no-queue: numbers each lane's readings, so that its losses can be counted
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
std::unique_ptr<Firmware> node_firmware(Build& build, bool frees_on_puback);

// Publishes each reading once if it is connected, and forgets it.
std::unique_ptr<Firmware> no_queue_firmware(Build& build);

}  // namespace larder::sim
