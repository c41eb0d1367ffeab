// The whole fleet's totals as metrics. They come from the database, so every receiver on it gives the same.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace larder::cli {

class FleetMetrics {
 public:
  explicit FleetMetrics(std::string db) : db_(std::move(db)) {}

  // Any thread may call it. However often they do, reading the database takes at most a twentieth of the time. Empty
  // while it cannot be read.
  std::string text();

 private:
  const std::string db_;
  std::mutex mutex_;
  bool is_reading_ = false;
  std::string text_;
  std::chrono::steady_clock::time_point stale_at_;
};

}  // namespace larder::cli
