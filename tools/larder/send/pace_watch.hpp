// Notices input that comes faster than the pace sends.
#pragma once

#include <algorithm>
#include <cstdint>
#include <larder/pacing/pace.hpp>

namespace larder::cli {

class PaceWatch {
 public:
  // `density` is the encoder's.
  explicit PaceWatch(const Pace& pace, uint8_t density = 1)
      : gap_ms_(pace.steady_gap_ms), batch_(std::min(pace.max_batch * uint32_t{density}, 255U)) {}

  // For a pace that has a limit.
  [[nodiscard]] int64_t readings_per_s() const { return batch_ * 1000 / gap_ms_; }

  void on_append(size_t readings, int64_t now_ms) {
    sent_by_ms_ = std::max(sent_by_ms_, now_ms) + static_cast<int64_t>(readings) * gap_ms_ / batch_;
  }

  // Even on a perfect link, the input so far would take a while to send. An outage alone never makes this true.
  [[nodiscard]] bool is_outrun(int64_t now_ms) const { return sent_by_ms_ - now_ms > tolerated_delay_ms; }

 private:
  static constexpr int64_t tolerated_delay_ms = 10000;

  int64_t gap_ms_;
  int64_t batch_;
  int64_t sent_by_ms_ = 0;
};

}  // namespace larder::cli
