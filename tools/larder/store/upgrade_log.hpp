// Tells the operator how an upgrade is getting on, as one of a large database takes minutes.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace larder::cli {

class UpgradeLog {
 public:
  // A new database takes the same steps as an old one, and they are not shown.
  explicit UpgradeLog(bool is_shown);
  UpgradeLog(const UpgradeLog&) = delete;
  UpgradeLog& operator=(const UpgradeLog&) = delete;
  ~UpgradeLog();

  // Logs the step now, and again every few seconds while it lasts.
  void begin(const std::string& step);
  // Changes what the next of those lines says.
  void update(const std::string& step);

 private:
  void repeat_until_over();

  std::mutex mutex_;
  std::condition_variable over_;
  bool is_over_ = false;
  std::string step_;
  std::thread repeater_;  // one statement may hold the caller's thread for minutes
};

}  // namespace larder::cli
