// The whole fleet's totals as metrics. They come from the database, so every receiver on it gives the same.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace larder::cli {

class FleetMetrics {
 public:
  using Steady = std::chrono::steady_clock;

  explicit FleetMetrics(std::string db, Steady::duration max_age = std::chrono::minutes(1))
      : db_(std::move(db)), max_age_(max_age) {}

  // Any thread may call it. A result is reused for twenty times as long as it took to read, but never past `max_age`.
  // Empty while the database cannot be read.
  std::string text();

 private:
  const std::string db_;
  const Steady::duration max_age_;
  std::mutex mutex_;
  bool is_reading_ = false;
  std::string text_;
  Steady::time_point read_at_;
  Steady::duration reading_time_{};
};

}  // namespace larder::cli
