// Times one recovery: from when the link returns until each device's backlog of that moment is in the database.
#pragma once

#include "simulate/sensor.hpp"

namespace larder::sim {

class RecoveryWatch {
 public:
  RecoveryWatch(std::deque<Sensor>& devices, int64_t now_ms, const Traffic& so_far);

  [[nodiscard]] bool is_over() const { return left_ == 0; }
  void on_batch(size_t device, size_t readings, int64_t now_ms);
  [[nodiscard]] Recovery summary(const Traffic& so_far) const;

 private:
  struct Progress {
    int64_t backlog = 0;
    std::optional<int64_t> newest_ms;
    std::optional<int64_t> drained_ms;
  };

  int64_t backlog_of(size_t device);

  std::deque<Sensor>& devices_;
  int64_t start_ms_;
  Traffic before_;
  std::vector<Progress> progress_;
  Recovery recovery_;
  int64_t left_ = 0;
};

}  // namespace larder::sim
