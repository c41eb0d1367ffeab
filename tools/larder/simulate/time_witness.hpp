// Knows what one device was told of the time and what its tick did, and so which wrong times no device could have
// avoided. It sees only the simulator's truth and the messages on the wire. docs/firmware/simulator.md lists the cases.
#pragma once

#include <map>
#include <string_view>

#include "simulate/scenario.hpp"

namespace larder::sim {

// All times are true Unix times.
class TimeWitness {
 public:
  TimeWitness(const Scenario& scenario, const testing::Timeline& timeline);

  // Power has come on, so the tick starts again.
  void on_power();
  void on_flash_cut();
  void on_tick_stop(int64_t ms);
  void on_own_source(int64_t offset_ms);

  // A request or a batch, and a message from a receiver. An answer counts only on the connection that asked.
  void on_sent(std::string_view payload);
  void on_heard(std::string_view payload);
  void on_new_connection() { asked_ms_.clear(); }

  // It has heard a wrong time, or its tick has stopped.
  [[nodiscard]] bool was_misled() const { return was_misled_; }

  // Whether no device could have known that its time for a reading was wrong.
  [[nodiscard]] bool excuses(int64_t taken_ms) const;

 private:
  // A wrong time that was heard, or a stop of the tick.
  struct Fault {
    int64_t at_ms;
    int64_t size_ms;
  };

  // The right time, heard promptly enough that any device would take it.
  struct RightTime {
    int64_t at_ms;
    bool is_own;
  };

  // From one power-on to the next.
  struct Boot {
    [[nodiscard]] int64_t last_right_before(int64_t ms) const;
    [[nodiscard]] const RightTime* first_proof_after(int64_t ms) const;

    std::vector<RightTime> right_times;
    std::vector<Fault> wrong_times;
    std::vector<Fault> stops;
  };

  Boot& boot() { return boots_.rbegin()->second; }
  void on_wrong_time(int64_t offset_ms);
  void on_right_time(bool is_own);
  [[nodiscard]] bool could_be_drift(int64_t size_ms, int64_t span_ms) const;
  [[nodiscard]] bool excuses_wrong_time(const Boot& boot, const Fault& wrong_time, int64_t taken_ms) const;
  [[nodiscard]] bool excuses_stop(const Boot& boot, const Fault& stop, int64_t taken_ms) const;

  const testing::Timeline& timeline_;
  int64_t prompt_ms_;
  uint32_t tolerance_ppm_;
  bool has_faults_;
  bool was_misled_ = false;
  std::map<int64_t, Boot> boots_;         // by their start
  std::map<uint32_t, int64_t> asked_ms_;  // by token
};

}  // namespace larder::sim
