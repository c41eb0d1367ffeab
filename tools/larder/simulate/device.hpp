// One simulated device: it has power or not, sleeps or not, takes readings, and has a link of its own that fails.
#pragma once

#include <fmt/core.h>

#include "simulate/firmware.hpp"

namespace larder::sim {

// What the devices of a fleet share.
struct World {
  template <class... Values>
  void note(std::string_view who, fmt::format_string<Values...> what, Values&&... values) const {
    if (trace == nullptr) return;
    fmt::print(trace, "{} {} {}\n", timeline.unix_ms(), who, fmt::format(what, std::forward<Values>(values)...));
  }

  const Scenario& scenario;
  Design design;
  std::FILE* trace;
  testing::Timeline timeline{};
  testing::Channel uplink{scenario.link.uplink_bits_per_s};
  testing::Channel downlink{scenario.link.downlink_bits_per_s};
  testing::VirtualBroker broker{timeline, scenario.broker};
  Result result{};
};

class Device {
 public:
  Device(World& world, const std::string& name, uint64_t seed);

  // Faults and readings stop, power and link come back. A device that sleeps goes on doing so.
  void heal();

  [[nodiscard]] const std::string& name() const { return hardware_.name; }
  testing::FaultyLink& link() { return link_; }
  [[nodiscard]] const std::string& flash_misuse() { return hardware_.flash().misuse(); }
  std::vector<Checker>& lanes() { return lanes_; }
  Checker& lane_named(std::string_view name);
  TimeWitness& witness() { return hardware_.witness; }
  [[nodiscard]] uint64_t connection_attempts() const { return hardware_.client.attempts(); }

  // The first moment since forget_connection() at which the firmware found itself connected.
  [[nodiscard]] std::optional<int64_t> connected_ms() const { return connected_ms_; }
  void forget_connection() { connected_ms_.reset(); }

 private:
  void start_faults();
  void roll_back(bool is_rolled_back);
  void keep_waking();
  void catch_up();
  void restart_tick();
  void power_on();
  void power_off(int64_t ms);
  void stop_firmware();
  void cut_inside_flash(int64_t off_ms);
  void boot(bool tick_ran_on);
  bool has_survived();
  void observe(Checker& lane, const LaneView& view) const;
  void report_erases();
  void on_publish(const Message& message);
  void take_reading(size_t lane);
  void take_readings_for_lacks();
  void append_next(size_t lane);
  void poll();
  void wander();
  void stop_tick(int64_t ms);
  [[nodiscard]] bool is_halted() const { return world_.timeline.now_ms() < halted_until_ms_; }
  void read_own_time_source();

  World& world_;
  const Scenario& scenario_;
  testing::Dice seeds_;
  testing::Dice sensor_;
  testing::Dice luck_;
  testing::FaultyLink link_;
  Hardware hardware_;
  std::vector<Checker> lanes_;
  std::unique_ptr<Firmware> firmware_;  // null while off or asleep
  std::deque<testing::Spells> spells_;
  testing::Alarm poll_;
  testing::Alarm power_return_;
  std::optional<int64_t> connected_ms_;
  std::vector<uint32_t> erases_reported_;  // of each sector
  int64_t off_until_ms_ = 0;
  int64_t halted_until_ms_ = 0;
  int64_t browns_out_until_ms_ = 0;
  int64_t source_wrong_until_ms_ = 0;
  int64_t woke_ms_ = 0;
  int64_t cut_length_ms_ = 0;  // of the cut that waits for a flash operation
  int32_t drift_ppm_;
  bool cuts_next_boot_ = false;
  bool is_healed_ = false;
};

}  // namespace larder::sim
