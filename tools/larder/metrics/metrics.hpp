// What one receiver has done since it started, in Prometheus's text format. No label holds anything that a device
// chose, so the number of series is the same for any fleet.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>

namespace larder::server {
struct Outcome;
}

namespace larder::cli {

struct ReceiverGauges {
  bool connected = false;
  std::int64_t caught_up_to_ms = 0;  // 0 if not known
};

// Any thread may call any member.
class Metrics {
 public:
  explicit Metrics(std::string client_id) : client_id_(std::move(client_id)) {}

  void count(size_t messages, const server::Outcome& outcome);
  void count_dropped();
  void set(const ReceiverGauges& gauges);

  [[nodiscard]] std::string text() const;

 private:
  static constexpr std::array<std::int64_t, 7> delay_bounds_s = {1, 10, 60, 600, 3600, 86400, 604800};

  void count_delay(std::int64_t delay_ms);
  [[nodiscard]] std::string delay_histogram() const;

  const std::string client_id_;
  mutable std::mutex mutex_;
  ReceiverGauges gauges_;
  bool writable_ = true;
  size_t messages_ = 0;
  size_t malformed_ = 0;
  std::int64_t damaged_ = 0;
  size_t dropped_ = 0;
  size_t batches_ = 0;
  size_t commits_ = 0;
  size_t failed_commits_ = 0;
  size_t stored_ = 0;
  std::int64_t duplicates_ = 0;
  std::int64_t conflicts_ = 0;
  std::int64_t rejections_ = 0;
  std::array<size_t, delay_bounds_s.size() + 1> delays_{};
  double delay_sum_s_ = 0;
};

}  // namespace larder::cli
