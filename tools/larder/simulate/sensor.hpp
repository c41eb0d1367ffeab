// The simulator's own device: it takes the readings that its scenario plans, and sleeps between them or not.
#pragma once

#include "simulate/firmware.hpp"
#include "simulate/fleet.hpp"

namespace larder::sim {

class Sensor final : public Device {
 public:
  static constexpr const char* kind = "soil";

  Sensor(World& world, const std::string& its_name, uint64_t seed, Design design = Design::larder);

  // The first moment since forget_connection() at which the firmware found itself connected.
  [[nodiscard]] std::optional<int64_t> connected_ms() const { return connected_ms_; }
  void forget_connection() { connected_ms_.reset(); }

 private:
  void boot(bool tick_ran_on) override;
  void lose_ram() override;
  void on_healed() override;  // readings stop too. A device that sleeps goes on doing so
  void offer_own_time() override;
  [[nodiscard]] bool has_lane(size_t lane) const override { return firmware_->has_lane(lane); }

  void wake();
  void keep_waking();
  bool has_survived();
  void on_publish(const Message& message);
  void take_reading(size_t lane);
  void take_readings_for_lacks();
  void append_next(size_t lane);
  void poll();

  Design design_;
  Build build_;
  std::unique_ptr<Firmware> firmware_;  // null while off or asleep
  testing::Alarm poll_;
  std::optional<int64_t> connected_ms_;
  int64_t woke_ms_ = 0;
  bool is_healed_ = false;
};

}  // namespace larder::sim
