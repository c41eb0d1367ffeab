#include "store/upgrade_log.hpp"

#include <fmt/core.h>

#include "common/log.hpp"

namespace larder::cli {

UpgradeLog::UpgradeLog(bool is_shown) {
  if (is_shown) repeater_ = std::thread([this] { repeat_until_over(); });
}

UpgradeLog::~UpgradeLog() {
  if (!repeater_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
  }
  over_.notify_one();
  repeater_.join();
}

void UpgradeLog::begin(const std::string& step) {
  update(step);
  if (repeater_.joinable()) log_line(step);
}

void UpgradeLog::update(const std::string& step) {
  const std::lock_guard lock(mutex_);
  step_ = step;
}

void UpgradeLog::repeat_until_over() {
  constexpr std::chrono::seconds pause{3};
  std::unique_lock lock(mutex_);
  for (auto passed = pause; !over_.wait_for(lock, pause, [this] { return is_over_; }); passed += pause) {
    log_line(fmt::format("{} ({} s so far)", step_, passed.count()));
  }
}

}  // namespace larder::cli
